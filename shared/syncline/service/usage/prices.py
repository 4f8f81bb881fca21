"""What usage costs on AWS: us-east-1, on demand, first tier, with no free tier."""

from syncline.service.usage.figures import Figures

_MILLION, _GB = 10**6, 2**30

USD = {
    "WebSocket message": 1.00 / _MILLION,
    "connection minute": 0.25 / _MILLION,
    "HTTP request": 1.00 / _MILLION,
    "Lambda request": 0.20 / _MILLION,
    "Lambda GB-second": 0.0000133334,
    "table write": 0.625 / _MILLION,
    "table read": 0.125 / _MILLION,
    "S3 PUT": 5.00 / _MILLION,
    "S3 GET": 0.40 / _MILLION,
    "S3 GB-month": 0.023,
    "SQS request": 0.40 / _MILLION,
    "alarm-month": 0.10,
    "GB out": 0.09,
    "character translated": 15.00 / _MILLION,
}

# A commit is priced as a small save, whose requests tests/test_functions.py counts. Run times are a model.
_COMMIT = {
    "S3 PUT": 1,
    "S3 GET": 1,
    "table write": 3,
    "table read": 4,
    "Lambda request": 2,
    "Lambda GB-second": 0.2,
}
_REQUEST = {"HTTP request": 1, "Lambda request": 1, "Lambda GB-second": 0.2, "table read": 4, "S3 GET": 1}


def cost_parts(used: Figures, stored_bytes: int) -> dict[str, float]:
    """Storage is priced for a whole month."""
    parts = {
        "commits": used.commits * price(_COMMIT),
        "storage": stored_bytes / _GB * USD["S3 GB-month"],
        "translation": used.characters * USD["character translated"],
        "messages": used.messages * USD["WebSocket message"],
        "requests": used.requests * price(_REQUEST),
        "connections": used.connection_seconds / 60 * USD["connection minute"],
        "transfer": used.bytes_out / _GB * USD["GB out"],
    }
    return {name: round(usd, 8) for name, usd in parts.items()}


def price(bill: dict[str, float]) -> float:
    return sum(USD[item] * amount for item, amount in bill.items())
