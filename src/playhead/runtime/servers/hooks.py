"""Hooks where each server takes its app: to wrap it when recording, or to resend a request."""

from __future__ import annotations

import inspect
from types import ModuleType
from typing import Any

from playhead.runtime.context import process
from playhead.runtime.hooking import Hook, hook_host
from playhead.runtime.servers import asgi, wsgi
from playhead.runtime.servers.resend import resend, resend_async


def install(module: ModuleType) -> None:
    hooks = _RESENDING if "request" in process.handshake else _RECORDING
    hook_host(module.__name__.partition(".")[0], "requests", *hooks.get(module.__name__, ()))


def _recorded(app: Any) -> Any:
    is_async = inspect.iscoroutinefunction(app) or inspect.iscoroutinefunction(app.__call__)
    return asgi.recorded(app) if is_async else wsgi.recorded(app)


def _uvicorn_load(load: Any, config: Any) -> None:
    load(config)
    config.loaded_app = asgi.recorded(config.loaded_app)


def _hypercorn_wrap(wrap: Any, /, *args: Any, **kwargs: Any) -> Any:
    wrapper = wrap(*args, **kwargs)
    protocol = wsgi if type(wrapper).__name__ == "WSGIWrapper" else asgi
    wrapper.app = protocol.recorded(wrapper.app)
    return wrapper


def _werkzeug_server(init: Any, server: Any, /, *args: Any, **kwargs: Any) -> None:
    init(server, *args, **kwargs)
    server.app = wsgi.recorded(server.app)


def _django_run(run: Any, /, addr: Any, port: Any, wsgi_handler: Any, *args: Any, **kw: Any) -> Any:
    return run(addr, port, wsgi.recorded(wsgi_handler), *args, **kw)


def _gunicorn_app(load: Any, application: Any) -> Any:
    app = load(application)
    return app if "uvicorn" in application.cfg.worker_class_str.lower() else _recorded(app)


def _uvicorn_config(init: Any, config: Any, /, *args: Any, **kwargs: Any) -> None:
    init(config, *args, **kwargs)
    # On its way out uvicorn would delete the socket's file, which the real server may be using.
    config.reload, config.workers, config.uds = False, 1, None


async def _uvicorn_serve(_: Any, server: Any, /, *args: Any, **kwargs: Any) -> None:
    config = server.config
    if not config.loaded:
        config.load()
    await resend_async(config.loaded_app, lifespan=config.lifespan != "off")


def _hypercorn_run(_: Any, /, config: Any) -> None:
    from importlib import import_module

    load = import_module("hypercorn.utils").load_application
    resend(load(config.application_path, config.wsgi_max_body_size).app)


async def _hypercorn_serve(_: Any, /, app: Any, *args: Any, **kwargs: Any) -> None:
    await resend_async(app.app)


def _werkzeug_run(_: Any, /, hostname: Any, port: Any, application: Any, *a: Any, **k: Any) -> None:
    resend(application)


def _werkzeug_make(_: Any, /, host: Any, port: Any, app: Any, *args: Any, **kwargs: Any) -> None:
    resend(app)


def _django_serve(_: Any, /, addr: Any, port: Any, wsgi_handler: Any, *a: Any, **k: Any) -> None:
    resend(wsgi_handler)


def _without_reloader(_: Any, main: Any, /, *args: Any, **kwargs: Any) -> None:
    main(*args, **kwargs)


def _gunicorn_stay(run: Any, application: Any) -> None:
    application.cfg.set("daemon", False)
    run(application)


_RECORDING = {
    "uvicorn.server": [Hook("uvicorn.config:Config.load", _uvicorn_load)],
    "hypercorn.utils": [Hook("hypercorn.utils:wrap_app", _hypercorn_wrap)],
    "werkzeug.serving": [Hook("werkzeug.serving:BaseWSGIServer.__init__", _werkzeug_server)],
    "django.core.servers.basehttp": [
        Hook("django.core.servers.basehttp:run", _django_run, "addr port wsgi_handler")
    ],
    "gunicorn.app.base": [Hook("gunicorn.app.base:BaseApplication.wsgi", _gunicorn_app)],
}
_RESENDING = {
    "uvicorn.server": [
        Hook("uvicorn.config:Config.__init__", _uvicorn_config),
        Hook("uvicorn.server:Server.serve", _uvicorn_serve),
    ],
    "hypercorn.run": [Hook("hypercorn.run:run", _hypercorn_run, "config")],
    "hypercorn.asyncio.run": [Hook("hypercorn.asyncio.run:worker_serve", _hypercorn_serve, "app")],
    "werkzeug.serving": [
        Hook("werkzeug.serving:run_simple", _werkzeug_run, "hostname port application"),
        Hook("werkzeug.serving:make_server", _werkzeug_make, "host port app"),
    ],
    "django.core.servers.basehttp": [
        Hook("django.core.servers.basehttp:run", _django_serve, "addr port wsgi_handler"),
        Hook("django.utils.autoreload:run_with_reloader", _without_reloader),
    ],
    "gunicorn.app.base": [
        Hook("gunicorn.app.base:Application.run", _gunicorn_stay),
        Hook("gunicorn.app.base:BaseApplication.run", lambda _, server: resend(server.wsgi())),
    ],
}
