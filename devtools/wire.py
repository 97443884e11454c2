"""A visitor with no browser, who speaks Streamlit's websocket and upload protocol to a server on this machine."""

import json
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from http.client import HTTPConnection
from http.cookies import SimpleCookie
from typing import Any

from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg
from streamlit.proto.WidgetStates_pb2 import WidgetState
from websockets.sync.client import ClientConnection, connect
from websockets.typing import Subprotocol

from devtools.server import HOST, Server

_PATIENCE_SECONDS = 180
_COOKIE = "_streamlit_xsrf"
_BOUNDARY = "gdviz-upload-boundary"


class Visitor:
    """Widgets go by their keys. `said`, `views` and `elements` hold what the last run of the page drew."""

    def __init__(self, server: Server, socket: ClientConnection, query: str) -> None:
        self.server, self.query = server, query
        self.elements: dict[str, Any] = {}
        self.views: dict[str, bytes] = {}
        self.said: list[str] = []
        self.progress: list[str] = []
        self.pictured_at = 0.0  # when the player's last payload arrived, by `time.monotonic`
        self._socket, self._session = socket, ""
        self._states: dict[str, WidgetState] = {}
        token = SimpleCookie(server.get("_stcore/health").headers["set-cookie"])[_COOKIE].value
        self._headers = {"Cookie": f"{_COOKIE}={token}", "X-Xsrftoken": token}

    def _messages(self) -> Iterator[ForwardMsg]:
        deadline = time.monotonic() + _PATIENCE_SECONDS
        while True:
            yield ForwardMsg.FromString(self._socket.recv(max(deadline - time.monotonic(), 0), decode=False))

    def send(self, key: str | None = None, **value: Any) -> None:
        """Ask for a run, after giving a widget a value such as `string_value="0.1"`."""
        if key:
            self._states[key] = WidgetState(id=self.elements[key].id, **value)
        self._rerun()

    def _rerun(self, *triggers: WidgetState) -> None:
        message = BackMsg()
        message.rerun_script.query_string = self.query
        message.rerun_script.widget_states.widgets.extend([*self._states.values(), *triggers])
        self._socket.send(message.SerializeToString())

    def tell_player(self, **event: Any) -> None:
        """Send what the player would, such as `rate=[0.1]` when the dial is let go, and wait for the run."""
        name = f"$$STREAMLIT_INTERNAL_KEY_{self.elements['player'].id}__events"
        self._rerun(WidgetState(id=name, json_trigger_value=json.dumps([{"event": "event", "value": event}])))
        self.wait()

    @property
    def player(self) -> dict[str, Any]:
        """The player's payload, without its arrays."""
        packed = self.views["player"]
        return dict(json.loads(packed[4 : 4 + int.from_bytes(packed[:4], "little")]))

    @property
    def token(self) -> str:
        """The name under which the server keeps this tab's work."""
        news = self.elements["news"]
        return str(json.loads(news.json or news.mixed.json)["token"])

    def wait(self) -> None:
        """Until a run has finished that no later one interrupted."""
        for message in self._messages():
            match message.WhichOneof("type"):
                case "new_session":
                    self._session = message.new_session.initialize.session_id
                    self.views, self.said, self.progress = {}, [], []
                case "page_info_changed":
                    self.query = message.page_info_changed.query_string
                case "delta":
                    self._note(message.delta)
                case "script_finished" if message.script_finished == ForwardMsg.FINISHED_SUCCESSFULLY:
                    # The page sets every other widget's value itself.
                    self._states = {key: state for key, state in self._states.items() if key.endswith(("tab", "model"))}
                    return

    def _note(self, delta: Any) -> None:
        element = delta.new_element
        kind = element.WhichOneof("type")
        block = delta.add_block
        item = getattr(element, kind) if kind else block.expandable if block.expandable.id else block.tab_container
        if key := "".join(getattr(item, "id", "").split("-", 2)[2:]):
            self.elements[key] = item
        if kind == "bidi_component":
            self.views[key] = item.bytes
            self.pictured_at = time.monotonic() if key == "player" else self.pictured_at
        elif kind in ("html", "alert"):
            self.said.append(item.body)
        elif kind == "progress":
            self.progress.append(item.text)

    def change(self, key: str | None = None, **value: Any) -> None:
        self.send(key, **value)
        self.wait()

    def _request(self, method: str, path: str, body: list[bytes], length: int = 0) -> int:
        kind = {"Content-Type": f"multipart/form-data; boundary={_BOUNDARY}", "Content-Length": str(length)}
        with closing(HTTPConnection(HOST, self.server.port, timeout=_PATIENCE_SECONDS)) as connection:
            connection.request(method, path, body, self._headers | kind)
            return connection.getresponse().status

    def _place_for(self, name: str) -> Any:
        message = BackMsg()
        message.file_urls_request.session_id = self._session
        message.file_urls_request.file_names.append(name)
        self._socket.send(message.SerializeToString())
        reply = next(message for message in self._messages() if message.HasField("file_urls_response"))
        return reply.file_urls_response.file_urls[0]

    def announce(self, size: int) -> int:
        """The server's status on hearing that a file of this size is coming. Only a refusal comes without the file."""
        return self._request("PUT", self._place_for("large.csv").upload_url, [], size)

    def upload(self, name: str, data: bytes) -> None:
        """To the newest uploader, since the page makes a new one after each file."""
        urls = self._place_for(name)
        head = f'--{_BOUNDARY}\r\nContent-Disposition: form-data; name="file"; filename="{name}"\r\n\r\n'
        body = [head.encode(), data, f"\r\n--{_BOUNDARY}--\r\n".encode()]
        if (status := self._request("PUT", urls.upload_url, body, sum(map(len, body)))) != 204:
            raise RuntimeError(f"The server answered the upload with status {status}.")
        file = {"name": name, "size": len(data), "file_id": urls.file_id, "file_urls": urls}
        self.change(
            [key for key in self.elements if key.startswith("upload-")][-1],
            file_uploader_state_value={"uploaded_file_info": [file]},
        )


@contextmanager
def visiting(server: Server, query: str = "") -> Iterator[Visitor]:
    """A visitor who has opened this link and seen its page."""
    address = f"ws://{HOST}:{server.port}/_stcore/stream"
    options: dict[str, Any] = {"max_size": None, "max_queue": None, "compression": None, "ping_interval": None}
    with connect(address, subprotocols=[Subprotocol("streamlit")], proxy=None, open_timeout=60, **options) as socket:
        visitor = Visitor(server, socket, query)
        visitor.change()
        yield visitor
