"""HTTP through the guard of adapters.network."""

from collections.abc import Iterable

import httpcore
import httpx
from httpcore._backends.sync import SyncStream

from replygate.adapters.network import PrivateAddressError, open_socket, tls_context


class RefusedHostError(httpx.ConnectError):
    """The guard refused the host. Nothing was sent to it, and trying again will not help."""


def guarded_client(*, allow_private: bool, timeout: float = 30) -> httpx.Client:
    """A client that never retries. It follows redirects only when asked to, and guards each hop."""
    return httpx.Client(transport=GuardedTransport(allow_private), timeout=timeout, trust_env=False)


class GuardedTransport(httpx.HTTPTransport):
    def __init__(self, allow_private: bool) -> None:
        super().__init__(verify=tls_context(), trust_env=False)
        # httpx has no parameter for the network backend.
        self._pool = httpcore.ConnectionPool(
            ssl_context=tls_context(), keepalive_expiry=5, network_backend=_GuardedBackend(allow_private)
        )

    def handle_request(self, request: httpx.Request) -> httpx.Response:
        try:
            return super().handle_request(request)
        except PrivateAddressError as error:
            raise RefusedHostError(str(error), request=request) from error


class _GuardedBackend(httpcore.NetworkBackend):
    def __init__(self, allow_private: bool) -> None:
        self._allow_private = allow_private

    def connect_tcp(
        self,
        host: str,
        port: int,
        timeout: float | None = None,
        local_address: str | None = None,
        socket_options: Iterable[httpcore.SOCKET_OPTION] | None = None,
    ) -> httpcore.NetworkStream:
        try:
            return SyncStream(open_socket(host, port, allow_private=self._allow_private, timeout=timeout))
        except PrivateAddressError:
            raise
        except TimeoutError as error:
            raise httpcore.ConnectTimeout(str(error)) from error
        except OSError as error:
            raise httpcore.ConnectError(str(error)) from error
