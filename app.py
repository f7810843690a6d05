"""Builds the Dash app. `python app.py` serves it."""

import os
from contextlib import redirect_stdout
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from dash import Dash

_HERE = Path(__file__).parent


def create_app() -> "Dash":
    """Imports are made here, so that the worker can start before them."""
    # dash-mantine-components 3 draws nothing on Dash's default React. Dash reads this, and prints it, when imported.
    os.environ["REACT_VERSION"] = "19.2.4"
    with redirect_stdout(None):
        from dash import Dash
    from flask import Flask

    import callbacks
    from callbacks import downloads
    from callbacks.components.background import QueueManager
    from pages import shell
    from pathtracer_core.workspace.current import workspace
    from server import routes
    from server.access import Gate
    from server.config import Config
    from server.credentials import Credentials

    config, manager = Config.from_environment(), QueueManager(workspace().queue)
    credentials = Credentials.load(config)
    server = Flask(__name__, static_folder=None, template_folder=_HERE / "server" / "templates")
    server.secret_key = credentials.key
    server.register_blueprint(routes.blueprint)
    server.register_blueprint(downloads.blueprint)

    app = Dash(
        __name__,
        server=server,  # type: ignore[arg-type]
        title="PathTracer",
        update_title=None,
        assets_folder=str(_HERE / "assets"),
        serve_locally=True,
        eager_loading=True,
        suppress_callback_exceptions=True,
        routes_pathname_prefix="/",
        requests_pathname_prefix=f"{config.path_prefix}/",
        background_callback_manager=manager,
    )
    app.layout = shell.layout
    callbacks.register()
    Gate(credentials).install(server)
    return app


if __name__ == "__main__":
    from pathtracer_core.errors import InputError
    from server.main import serve

    try:
        serve(create_app)
    except InputError as error:
        raise SystemExit(str(error)) from None
