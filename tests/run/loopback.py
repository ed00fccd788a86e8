"""Run a module as a program that may use the loopback address and no other.

    python -m tests.run.loopback MODULE ARGUMENT...

Any other address ends the process, with status 99, before the socket is used.
"""

import os
import runpy
import socket
import sys

ALLOWED = ("127.0.0.1", "localhost")


def guard(event, arguments):
    if event in ("socket.connect", "socket.bind", "socket.sendto"):
        address = arguments[1]
        if isinstance(address, tuple) and address[0] not in ALLOWED:
            print(f"{event} to {address}", file=sys.stderr, flush=True)
            os._exit(99)


def from_loopback(address, *others, source_address=None, _connect=socket.create_connection, **rest):
    """Connect from the loopback address, where paho-mqtt would bind its end to every one."""
    return _connect(address, *others, source_address=source_address and (ALLOWED[0], 0), **rest)


if __name__ == "__main__":
    sys.addaudithook(guard)
    socket.create_connection = from_loopback
    socket.has_ipv6 = False  # or importing urllib3 would try to bind ::1
    if sys.argv[1] == "dask":
        from distributed.comm import inproc

        # Dask would find this address with a socket aimed at a public one.
        inproc.global_manager._ip = "127.0.0.1"
    sys.argv = sys.argv[1:]
    runpy.run_module(sys.argv[0], run_name="__main__")
