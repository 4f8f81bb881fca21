from syncline.aws.cold_start import cold_start

with cold_start():
    from syncline.aws.home import function_core
    from syncline.handlers.telemetry import traced
    from syncline.handlers.worker import WorkerHandler

    handler = traced(WorkerHandler(function_core()))
