from syncline.aws.cold_start import cold_start

with cold_start():
    from syncline.aws.home import function_core
    from syncline.handlers.live import LiveHandler
    from syncline.handlers.telemetry import traced

    handler = traced(LiveHandler(function_core()))
