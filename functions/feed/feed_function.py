from syncline.aws.cold_start import cold_start

with cold_start():
    from syncline.aws.home import function_core
    from syncline.handlers.feed import FeedHandler
    from syncline.handlers.telemetry import traced

    handler = traced(FeedHandler(function_core()))
