"""Loaded by schemathesis. It mends what no dictionary can, so that more requests get past the first check."""

import os

import requests
import schemathesis


@schemathesis.hook
def before_call(context, case, kwargs):
    if not isinstance(body := case.body, dict):
        return
    if case.operation.label.endswith("workbench/strings") and body.get("version") == "current":
        query = {"language": body.get("language"), "stream": (case.query or {}).get("stream")}
        page = requests.get(
            f"{os.environ['PROJECT_API']}/workbench/strings",
            params={name: value for name, value in query.items() if value in ("fr", "pl", "dev")},
            headers={"Authorization": f"Bearer {os.environ['TOKEN']}"},
        ).json()
        if rows := page.get("rows"):
            row = rows[len(str(body.get("text"))) % len(rows)]
            body |= {name: row[name] for name in ("item", "key", "version")}
    elif case.operation.label.endswith("/translate") and body.get("item_name") == "en.json":
        body |= {"items": [], "locales": []}
