"""Puts the service on AWS."""

import os
import time
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from functools import cache
from typing import Any

import botocore.session
from botocore.config import Config

from syncline.aws.blobs import S3Blobs
from syncline.aws.connections import GatewayConnections
from syncline.aws.queue import SqsQueue
from syncline.aws.table import DynamoTable
from syncline.service.core import Core
from syncline.service.settings import Settings
from syncline.store.catalog import CataloguedTable
from syncline.store.ports import Ports

_PARALLEL = 16
_CONFIG = Config(
    retries={"mode": "standard", "max_attempts": 4},
    connect_timeout=3,
    read_timeout=10,
    max_pool_connections=_PARALLEL,
    tcp_keepalive=True,
)
# The feed waits for its slowest listener, so posts give up early.
_GATEWAY_CONFIG = Config(retries={"mode": "standard", "total_max_attempts": 3}, read_timeout=2)


def aws_ports(settings: Settings) -> Ports:
    # The clients that boto3 would hand out, without the resources and transfers that it loads as well.
    session: Any = botocore.session.get_session()
    # Only signature version 4 signs an upload's length and checksum. Virtual hosts name the bucket's region;
    # the global host would redirect a new bucket's presigned URLs. An emulator has no host for each bucket.
    s3_config = Config(
        signature_version="s3v4",
        s3={"addressing_style": "path" if os.environ.get("AWS_ENDPOINT_URL") else "virtual"},
    )
    s3 = session.create_client("s3", config=_CONFIG.merge(s3_config))
    gateway = session.create_client(
        "apigatewaymanagementapi",
        endpoint_url=settings.ws_endpoint or None,
        config=_CONFIG.merge(_GATEWAY_CONFIG),
    )
    return Ports(
        CataloguedTable(DynamoTable(session.create_client("dynamodb", config=_CONFIG), settings.table)),
        S3Blobs(s3, settings.bucket),
        SqsQueue(cache(lambda: session.create_client("sqs", config=_CONFIG)), settings.queue_url),
        GatewayConnections(gateway),
        time,
        _side_by_side,
    )


def function_core() -> Core:
    settings = Settings.read(os.environ)
    add_provider(core := Core(aws_ports(settings), settings))
    return core


def add_provider(core: Core) -> None:
    if core.settings.translate_provider:
        from syncline.aws.translate import provider_on_aws  # only a server that translates loads it

        core.provider = provider_on_aws(core.settings, _CONFIG)


def _side_by_side(call: Callable[[Any], Any], items: Iterable[Any]) -> list[Any]:
    items = list(items)
    if len(items) < 2:
        return list(map(call, items))
    # A pool of its own each time: a shared one would deadlock when calls nest.
    with ThreadPoolExecutor(_PARALLEL) as pool:
        calls = [pool.submit(copy_context().run, call, item) for item in items]  # with the request's id
        try:
            return [it.result() for it in calls]
        finally:
            pool.shutdown(cancel_futures=True)
