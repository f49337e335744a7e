"""Loaded at the start of each Python process of an agent under test. It leads connections to endstate's stand-ins."""

import contextlib
import errno
import functools
import importlib.machinery
import importlib.util
import json
import os
import re
import socket
import ssl
import subprocess
import sys
import threading
import time

undo = contextlib.ExitStack()


def replace(owner, name, value):
    undo.callback(setattr, owner, name, getattr(owner, name))
    setattr(owner, name, value)


def wrap(owner, name):
    original = getattr(owner, name)
    return lambda around: replace(owner, name, lambda *args, **named: around(original, *args, **named))


class AfterImport:
    """Patches a module when it is imported, since importing each of them here would slow every start."""

    def __init__(self, name, patch):
        self.name, self.patch, self.searching = re.compile(name), patch, False
        sys.meta_path.insert(0, self)
        undo.callback(sys.meta_path.remove, self)
        for loaded in filter(self.name.fullmatch, list(sys.modules)):
            patch(sys.modules[loaded])

    def find_spec(self, name, path=None, target=None):
        if self.searching or not self.name.fullmatch(name):
            return None
        self.searching = True
        try:
            spec = importlib.util.find_spec(name)
        finally:
            self.searching = False
        if spec and isinstance(spec.loader, importlib.machinery.SourceFileLoader):
            wrap(spec.loader, "exec_module")(lambda run, module: (run(module), self.patch(module)))
        return spec


def is_tcp(sock):
    return sock.family in (socket.AF_INET, socket.AF_INET6) and sock.type == socket.SOCK_STREAM


def redirect(route):
    """`route(host, port)` gives the port on loopback to connect to instead, if any."""

    def connect(original, sock, address):
        port = is_tcp(sock) and isinstance(address[0], str) and route(address[0], address[1])
        loopback = "127.0.0.1" if sock.family == socket.AF_INET else "::ffff:127.0.0.1"
        return original(sock, (loopback, port) if port else address)

    wrap(socket.socket, "connect")(connect)
    wrap(socket.socket, "connect_ex")(connect)

    # uvicorn runs on uvloop where it can, and that has sockets and lookups of its own.
    async def create_connection(original, loop, protocol_factory, host=None, port=None, **named):
        to = isinstance(host, str) and port and route(host, int(port))
        if to and named.get("ssl") and named.get("server_hostname") is None:
            named["server_hostname"] = host
        return await original(loop, protocol_factory, "127.0.0.1" if to else host, to or port, **named)

    async def getaddrinfo(loop, *args, **named):
        return await loop.run_in_executor(None, lambda: socket.getaddrinfo(*args, **named))

    def patch_uvloop(uvloop):
        wrap(uvloop.Loop, "create_connection")(create_connection)
        replace(uvloop.Loop, "getaddrinfo", getaddrinfo)

    AfterImport("uvloop", patch_uvloop)


def on_http_port(note):
    """On an unusual port, only the client knows that it speaks HTTP. Not every client heeds HTTP_PROXY."""

    def after_init(original, self, *args, **named):
        original(self, *args, **named)
        note(self.port)

    def before_connect(original, connector, request, *args, **named):
        note(request.url.port)
        return original(connector, request, *args, **named)

    AfterImport(r"http\.client", lambda module: wrap(module.HTTPConnection, "__init__")(after_init))
    AfterImport(r"httpcore\d*", lambda module: wrap(module.Origin, "__init__")(after_init))
    AfterImport("aiohttp", lambda module: wrap(module.BaseConnector, "connect")(before_connect))


def install(guard):
    rules = [(re.compile(pattern), port) for pattern, port in guard["rules"]]
    # Some clients keep the address that a lookup gave and drop its port, so a caught host gets an address of its own.
    aliases = {}
    http_ports = set()
    on_http_port(lambda port: http_ports.add(str(port)))

    def stand_in(host, port):
        address = "%s:%s" % (aliases.get(host, host).rstrip(".").lower(), port)
        otherwise = guard["otherwise"] if str(port) in http_ports else 0
        return next((to for pattern, to in rules if pattern.search(address)), otherwise)

    def note(line):
        with open(guard["proof"], "a") as proof:
            proof.write(line + "\n")

    @wrap(socket, "getaddrinfo")
    def getaddrinfo(original, host, port, *args, **named):
        name = host.decode() if isinstance(host, bytes) else host
        if not name or not stand_in(name, port):
            return original(host, port, *args, **named)
        alias = "127.77.%d.%d" % divmod(hash(name) % 65536, 256)
        aliases[alias] = name
        return [(socket.AF_INET, socket.SOCK_STREAM, socket.IPPROTO_TCP, "", (alias, int(port)))]

    redirect(stand_in)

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

    note("loaded" + os.environ.get("ENDSTATE_WORKER", ""))


def refuse_other_databases(allowed, files, notes, fix):
    """The main drivers have sockets of their own, so each is checked where it learns its database's name."""

    # A module that is first imported under pytest keeps its copy of a wrapped function.
    ended = threading.Event()
    undo.callback(ended.set)

    def refuse(name):
        with open(notes, "a", encoding="utf-8") as file:
            file.write(name + "\n")
        raise PermissionError(
            'endstate refused a connection to the database "%s", which is not the trial\'s. %s.' % (name, fix)
        )

    def check(module, path, name_in):
        def before(original, *args, **named):
            name = name_in(*args, **named)
            name = name.decode() if isinstance(name, bytes) else name
            if name and name not in allowed and not ended.is_set():
                refuse(name)
            return original(*args, **named)

        def patch(owner):
            *owners, method = path.split(".")
            # Another version may lack it.
            with contextlib.suppress(AttributeError):
                wrap(functools.reduce(getattr, owners, owner), method)(before)

        AfterImport(module, patch)

    def keyword(*_, **named):
        return named.get("database") or named.get("db")

    # With no database, it could name any in its statements.
    def mysql_login(_connection, *args, **named):
        return keyword(**named) or (args[3] if len(args) > 3 else None) or named.get("user") or "(none)"

    def closed_file(database, *_, **__):
        path = re.sub(r"^file:|\?.*", "", os.fsdecode(database))
        return os.path.realpath(path) in files and path

    check("psycopg2", "_connect", lambda dsn, *_, **__: sys.modules["psycopg2"].extensions.parse_dsn(dsn).get("dbname"))
    check("psycopg", "BaseConnection.__init__", lambda _, pgconn, *__, **___: pgconn.db)
    check("asyncpg", "connect_utils._connect_addr", lambda **named: named["params"].database)
    check("pg8000", "core.CoreConnection.__init__", keyword)
    check(r"(pymysql|MySQLdb)\.connections|aiomysql\.connection", "Connection.__init__", mysql_login)
    check(r"mysql\.connector\.abstracts", "MySQLConnectionAbstract.config", keyword)
    check(r"sqlite3(\.dbapi2)?", "connect", closed_file)

    # Under pytest, a connection or a pool may be older than this hook. So these are checked at each statement.
    def in_use(engine, name):
        return name and (closed_file(name) if engine == "sqlite" else engine in ("postgresql", "mysql", "mariadb") and name)

    def engine_of(context):
        url = context.root_connection.engine.url
        return in_use(url.get_backend_name(), url.database)

    for kind in ["Connection", "AsyncConnection"]:
        check("psycopg", kind + ".wait", lambda connection, *_, **__: not connection.closed and connection.pgconn.db)
    check("asyncpg", "Connection._check_open", lambda connection: connection._params.database)
    check(r"pymysql\.connections", "Connection.query", lambda connection, *_, **__: connection.db)
    check(r"sqlalchemy\.engine\.default", "DefaultExecutionContext.create_cursor", engine_of)


def pin(values, closed, others=None):
    """Keeps a .env file from replacing the trial's variables, and a client from falling back to a real store."""

    # It may respell the address that it was given, or add options to it.
    def keeps(name, value):
        return values[name] and re.sub(r"^[\w+]+:/*", "", values[name]) in str(value)

    os.environ.update({name: given for name, given in values.items() if not keeps(name, os.environ.get(name))})

    @wrap(type(os.environ), "__setitem__")
    def set_item(original, environ, name, value):
        if name not in values or keeps(name, value):
            original(environ, name, value)

    def refuse(_host, port):
        if str(port) in closed:
            raise ConnectionRefusedError(errno.ECONNREFUSED, closed[str(port)])

    if closed:
        redirect(refuse)
    if others:
        refuse_other_databases(**others)


class Timers:
    """The sleeps and timers of an app's own code, of up to a minute. Once a conversation is over, each is cut short."""

    # A place that waits again more often than MOST_RUNS is a loop, or waits for the clock.
    LONGEST, MOST_RUNS = 60, 3

    def __init__(self):
        self.pending, self.at_start_up, self.old, self.runs = {}, None, {}, {}

    def add(self, seconds, place, wake):
        if seconds <= self.LONGEST:
            self.pending[wake] = (time.monotonic() + seconds, seconds, place)

    def live(self):
        for wake, (due, *_) in self.pending.copy().items():
            if due < time.monotonic():
                self.pending.pop(wake, None)
        return sorted(((*timer, wake) for wake, timer in self.pending.copy().items()), key=lambda timer: timer[0])

    def begin_turn(self):
        self.runs = {}
        if self.at_start_up is None:
            self.at_start_up = {mark for _, delay, place, _ in self.live() for mark in (delay, place)}
        self.old = {wake: delay for _, delay, place, wake in self.live() if self.is_old(delay, place, wake)}

    def is_old(self, delay, place, wake):
        """A loop may wait next in another place, but only once its last wait is over."""
        marks = self.at_start_up or set()
        alike = [old in self.pending for old, its_delay in self.old.items() if its_delay == delay]
        return wake in self.old or place in marks or (delay in marks and not (alike and all(alike)))

    def run(self, loops):
        """Runs the next job now, or each slow loop."""
        within = [timer[1:] for timer in self.live() if self.is_old(*timer[1:]) == loops]
        chosen = [wake for delay, _, wake in within if delay > Waits.LONGEST] if loops else self.next_jobs(within)
        for wake in chosen:
            self.pending.pop(wake, None)
            # Its event loop may have closed.
            with contextlib.suppress(RuntimeError):
                wake()
        return bool(chosen)

    def next_jobs(self, timers):
        """Those that are due first. A later one may be their time-out, so none is run ahead of a loop that a turn began."""
        if not timers or self.runs.get(timers[0][1]) == self.MOST_RUNS:
            return []
        first, place, _ = timers[0]
        self.runs[place] = self.runs.get(place, 0) + 1
        return [wake for delay, _, wake in timers if delay == first]


def place_of(frame):
    return (frame.f_code, frame.f_lineno)


def is_library(frame):
    return re.search("(site|dist)-packages", frame.f_code.co_filename)


def is_standard(frame):
    return frame.f_code.co_filename.startswith(os.path.dirname(os.__file__)) and not is_library(frame)


def is_own_code(frame):
    return not is_standard(frame) and not is_library(frame)


def still_runs(child):
    if child.returncode is not None or not hasattr(os, "waitid"):
        return child.poll() is None
    # `poll` would take its exit code from asyncio.
    with contextlib.suppress(ChildProcessError):
        return os.waitid(os.P_PID, child.pid, os.WEXITED | os.WNOHANG | os.WNOWAIT) is None
    return False


class Waits:
    """Tells an app's monitor of sleeps, timers and children, behind which there may be work that no database can see yet."""

    # A shorter one ends before the app counts as quiet. A longer one is not waited for, since most are time-outs.
    SHORTEST, LONGEST = 0.25, 5

    def __init__(self, port):
        self.port, self.pid, self.delays, self.timers, self.sleep = port, None, {}, Timers(), time.sleep
        time.sleep = self
        AfterImport("asyncio", self.watch_asyncio)
        AfterImport("uvloop", lambda uvloop: wrap(uvloop.Loop, "call_later")(self.call_later))
        wrap(threading.Timer, "run")(self.run_timer)
        wrap(subprocess.Popen, "__init__")(self.start_child)

    def start_child(self, start, child, *args, **named):
        start(child, *args, **named)
        frame = sys._getframe()
        while frame and (frame.f_code.co_filename == __file__ or is_standard(frame)):
            frame = frame.f_back
        # Libraries start helpers that stay.
        if frame and is_own_code(frame):
            self.listen()
            self.children.add(child)

    def __call__(self, seconds):
        if seconds < self.SHORTEST or not is_own_code(sys._getframe(1)):
            with self.waiting(seconds):
                return self.sleep(seconds)
        woken = threading.Event()
        with self.waiting(seconds, place_of(sys._getframe(1)), woken.set):
            woken.wait(seconds)

    def run_timer(self, run, timer):
        def wake():
            # Setting the event would cancel it.
            with timer.finished._cond:
                timer.finished._cond.notify_all()

        with self.waiting(timer.interval, getattr(timer.function, "__code__", timer.interval), wake):
            run(timer)

    def watch_asyncio(self, asyncio):
        original = asyncio.sleep

        async def sleep(delay, result=None, **named):
            if not delay or delay < self.SHORTEST or not is_own_code(sys._getframe(1)):
                with self.waiting(delay):
                    return await original(delay, result, **named)
            loop, woken = asyncio.get_running_loop(), asyncio.Event()
            with self.waiting(delay, place_of(sys._getframe(1)), lambda: loop.call_soon_threadsafe(woken.set)):
                timer = loop.call_at(loop.time() + delay, woken.set)
                try:
                    await woken.wait()
                finally:
                    timer.cancel()
            return result

        asyncio.sleep = sleep
        wrap(asyncio.BaseEventLoop, "call_later")(self.call_later)

    def call_later(self, original, loop, delay, callback, *args, **named):
        def run_now():
            if not handle.cancelled():
                handle.cancel()
                loop.call_soon(callback, *args, **named)

        handle, caller = original(loop, delay, callback, *args, **named), sys._getframe(2)
        if delay >= self.SHORTEST and is_own_code(caller) and caller.f_code.co_filename != __file__:
            self.listen()
            self.timers.add(delay, place_of(caller), lambda: loop.call_soon_threadsafe(run_now))
        return handle

    def listen(self):
        if self.pid != os.getpid():
            self.pid, self.delays, self.timers, self.children = os.getpid(), {}, Timers(), set()
            # Not in the thread, or a turn could begin or end before the monitor knew of this process.
            with contextlib.suppress(OSError):
                monitor = socket.create_connection(("127.0.0.1", self.port), None)
                threading.Thread(target=self.answer, args=[monitor], daemon=True).start()

    @contextlib.contextmanager
    def waiting(self, seconds, place=None, wake=None):
        wait = object()
        if seconds and seconds >= self.SHORTEST and (wake or seconds <= self.LONGEST):
            self.listen()
            if seconds <= self.LONGEST:
                self.delays[wait] = (seconds, place)
            if wake:
                self.timers.add(seconds, place, wake)
        try:
            yield
        finally:
            self.delays.pop(wait, None)
            self.timers.pending.pop(wake, None)

    def answer(self, monitor):
        """A delay that was running before the turn may be a loop that polls for jobs, so it is waited for once."""
        earlier, owed, earlier_children = [], None, set()
        with contextlib.suppress(OSError), monitor:
            for question in iter(lambda: monitor.recv(1), b""):
                delays, busy = self.delays.copy(), False
                self.children.difference_update([child for child in self.children.copy() if not still_runs(child)])
                awaits_child = bool(self.children - earlier_children)
                if question == b"t":
                    if self.timers.at_start_up is None:
                        self.children.clear()
                    earlier, owed, earlier_children = [delay for delay, _ in delays.values()], None, self.children.copy()
                    self.timers.begin_turn()
                elif question == b"?":
                    # It connects at its first timer. If no turn has begun since, then a turn set that timer.
                    self.timers.at_start_up = self.timers.at_start_up or set()
                    owed = set(delays) if owed is None else owed
                    # A loop waits once at a time, so a further wait of its delay is a job.
                    now = [delay for delay, place in delays.values() if place not in self.timers.runs]
                    busy = any(now.count(delay) > earlier.count(delay) for delay in set(now)) or bool(owed & set(delays))
                    busy = busy or awaits_child
                # A timer may be the time-out of a child.
                elif question == b"l" or not awaits_child:
                    busy = self.timers.run(loops=question == b"l")
                answer = b"b" if busy else b"i"
                monitor.sendall(answer.upper() if self.children else answer)


def run_hidden_sitecustomize():
    here = os.path.dirname(os.path.abspath(__file__))
    elsewhere = [path for path in sys.path if os.path.abspath(path) != here]
    spec = importlib.machinery.PathFinder.find_spec("sitecustomize", elsewhere)
    if spec:
        spec.loader.exec_module(importlib.util.module_from_spec(spec))


def start():
    """Gives what undoes it, for the pytest plugin, whose process outlives a sandbox."""
    if os.environ.get("ENDSTATE_PINNED"):
        pin(**json.loads(os.environ["ENDSTATE_PINNED"]))
    if os.environ.get("ENDSTATE_GUARD"):
        install(json.loads(os.environ["ENDSTATE_GUARD"]))
    return undo


if __name__ == "sitecustomize":
    start()
    if os.environ.get("ENDSTATE_MONITOR"):
        Waits(int(os.environ["ENDSTATE_MONITOR"]))
    run_hidden_sitecustomize()
