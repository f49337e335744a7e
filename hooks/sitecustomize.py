"""Loaded at the start of each Python process of an agent under test. It leads connections to endstate's stand-ins."""

import importlib.machinery
import importlib.util
import json
import os
import re
import socket
import ssl
import subprocess
import sys


def install(guard):
    rules = [(re.compile(pattern), port) for pattern, port in guard["rules"]]
    # Some clients keep the address that a lookup gave and drop its port, so a caught host gets an address of its own.
    aliases = {}

    def stand_in(host, port):
        address = "%s:%s" % (aliases.get(host, host).rstrip(".").lower(), port)
        return next((to for pattern, to in rules if pattern.search(address)), 0)

    def note(line):
        with open(guard["proof"], "a") as proof:
            proof.write(line + "\n")

    def wrap(owner, name):
        original = getattr(owner, name)
        return lambda around: setattr(owner, name, lambda *args, **named: around(original, *args, **named))

    @wrap(socket, "getaddrinfo")
    def getaddrinfo(original, host, port, *args, **named):
        name = host.decode() if isinstance(host, bytes) else host
        if not name or not stand_in(name, port):
            return original(host, port, *args, **named)
        alias = "127.77.%d.%d" % divmod(hash(name) % 65536, 256)
        aliases[alias] = name
        return [(socket.AF_INET, socket.SOCK_STREAM, socket.IPPROTO_TCP, "", (alias, int(port)))]

    def is_tcp(sock):
        return sock.family in (socket.AF_INET, socket.AF_INET6) and sock.type == socket.SOCK_STREAM

    def connect(original, sock, address):
        port = is_tcp(sock) and isinstance(address[0], str) and stand_in(address[0], address[1])
        loopback = "127.0.0.1" if sock.family == socket.AF_INET else "::ffff:127.0.0.1"
        return original(sock, (loopback, port) if port else address)

    wrap(socket.socket, "connect")(connect)
    wrap(socket.socket, "connect_ex")(connect)

    @wrap(socket.socket, "bind")
    def bind(original, sock, address):
        original(sock, address)
        if is_tcp(sock):
            note("listens %d" % sock.getsockname()[1])

    # A client such as stripe brings its own bundle, so the certificate is added to whichever context is used.
    def trusting(original, context, *args, **named):
        ssl.SSLContext.load_verify_locations(context, guard["certificate"])
        return original(context, *args, **named)

    wrap(ssl.SSLContext, "wrap_socket")(trusting)
    wrap(ssl.SSLContext, "wrap_bio")(trusting)

    # MCP clients, for one, start a server with an environment of their own.
    @wrap(subprocess.Popen, "__init__")
    def start(original, *args, **named):
        if named.get("env") is not None:
            ours = {name: os.environ[name] for name in guard["inherited"] if name in os.environ}
            env = {**ours, **named["env"]}
            for name, separator in [("NODE_OPTIONS", " "), ("PYTHONPATH", os.pathsep)]:
                if name in ours and ours[name] not in str(env[name]):
                    env[name] = ours[name] + separator + str(env[name])
            named["env"] = env
        original(*args, **named)

    note("loaded")


def pin(names):
    """Keeps a .env file from replacing the trial's variables, even with `override`. Options may be added to one."""
    given = {name: os.environ.get(name, "") for name in names}
    environ = type(os.environ)
    original = environ.__setitem__

    def set_item(self, name, value):
        if name not in given or (given[name] and str(value).startswith(given[name])):
            original(self, name, value)

    environ.__setitem__ = set_item


def run_hidden_sitecustomize():
    here = os.path.dirname(os.path.abspath(__file__))
    elsewhere = [path for path in sys.path if os.path.abspath(path) != here]
    spec = importlib.machinery.PathFinder.find_spec("sitecustomize", elsewhere)
    if spec:
        spec.loader.exec_module(importlib.util.module_from_spec(spec))


if os.environ.get("ENDSTATE_PINNED"):
    pin(os.environ["ENDSTATE_PINNED"].split(","))
if os.environ.get("ENDSTATE_GUARD"):
    install(json.loads(os.environ["ENDSTATE_GUARD"]))
run_hidden_sitecustomize()
