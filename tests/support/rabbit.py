"""A real RabbitMQ on loopback, with a virtual host for each test, and a client that shares no code with ours."""

import contextlib
import json
import os
import signal
import socket
import subprocess
import time
import warnings

import pika
import trio

from socialrec.local.conda import install

PASSWORD = "broker-password-7f3a"
_START_SECONDS = 120
_ERLANG = "+S 2:2 +sbwt none +sbwtdcpu none +sbwtdio none -start_epmd false"
_ON_LOOPBACK = "-kernel inet_dist_use_interface {127,0,0,1}"
_ALARMS = {
    "disk": ("set_disk_free_limit", "1000000GB", "50MB"),
    "memory": ("set_vm_memory_high_watermark", "0", "0.6"),
}


def _connect(url):
    with warnings.catch_warnings(action="ignore", category=DeprecationWarning):  # It goes with pika 2.
        return pika.BlockingConnection(pika.URLParameters(url))


def _free_ports(count):
    with contextlib.ExitStack() as stack:
        sockets = [stack.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(count)]
        return [one.getsockname()[1] for one in sockets]


class Rabbit:
    def __init__(self, folder, virtual_hosts):
        self.port, self._node_port, self._epmd_port = _free_ports(3)
        self._folder = folder
        self._programs = install("rabbitmq-server 4.2.*") / "bin"
        self._unused = [f"v{number}" for number in range(virtual_hosts)]
        self._first_url = self._url(self._unused[0])
        self._server = None
        self._write_settings()

    def new_url(self):
        """The address of a virtual host that nobody has used."""
        return self._url(self._unused.pop())

    def _url(self, virtual_host):
        return f"amqp://tester:{PASSWORD}@127.0.0.1:{self.port}/{virtual_host}"

    def _write_settings(self):
        allowed = dict.fromkeys(("configure", "write", "read"), ".*")
        definitions = {
            "users": [{"name": "tester", "password": PASSWORD, "tags": []}],
            "vhosts": [{"name": name} for name in self._unused],
            "permissions": [{"user": "tester", "vhost": name, **allowed} for name in self._unused],
        }
        (self._folder / "definitions.json").write_text(json.dumps(definitions))
        (self._folder / "rabbitmq.conf").write_text(
            f"listeners.tcp.1 = 127.0.0.1:{self.port}\n"
            "distribution.listener.interface = 127.0.0.1\n"
            "definitions.import_backend = local_filesystem\n"
            f"definitions.local.path = {self._folder / 'definitions.json'}\n"
            "definitions.skip_if_unchanged = true\n"
        )

    def _spawn(self, program, *arguments):
        folder = self._folder
        environment = {
            "PATH": f"{self._programs}{os.pathsep}{os.defpath}",
            "HOME": folder,
            "LANG": "C.UTF-8",
            "ERL_EPMD_PORT": self._epmd_port,
            "RABBITMQ_NODENAME": "rabbit@localhost",
            "RABBITMQ_DIST_PORT": self._node_port,
            "RABBITMQ_CONFIG_FILE": folder / "rabbitmq.conf",
            "RABBITMQ_MNESIA_BASE": folder / "data",
            "RABBITMQ_LOG_BASE": folder,
            "RABBITMQ_ENABLED_PLUGINS_FILE": folder / "plugins",
            "RABBITMQ_SERVER_ADDITIONAL_ERL_ARGS": f"{_ERLANG} {_ON_LOOPBACK}",
            "RABBITMQ_CTL_ERL_ARGS": f"{_ERLANG} {_ON_LOOPBACK}",
        }
        with open(folder / "output", "a") as output:
            return subprocess.Popen(
                [self._programs / program, *arguments],
                env={name: str(value) for name, value in environment.items()},
                cwd=folder,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                start_new_session=True,
            )

    @contextlib.contextmanager
    def running(self):
        with self._spawn("epmd", "-address", "127.0.0.1") as epmd:
            try:
                self.start()
                yield self
            finally:
                self.kill()
                epmd.kill()

    def start(self):
        self._server = self._spawn("rabbitmq-server")
        deadline = time.monotonic() + _START_SECONDS
        while self._server.poll() is None and time.monotonic() < deadline:
            with contextlib.suppress(pika.exceptions.AMQPError):
                return _connect(self._first_url).close()
            time.sleep(0.1)
        raise RuntimeError(f"RabbitMQ did not start:\n{(self._folder / 'output').read_text()}")

    @contextlib.asynccontextmanager
    async def alarm(self, resource):
        """The broker is short of "disk" or "memory". Gives a function that ends the alarm early."""
        command, short, enough = _ALARMS[resource]
        is_on = True

        async def end():
            nonlocal is_on
            if is_on:
                await self._control(command, enough)
                is_on = False

        await self._control(command, short)
        try:
            yield end
        finally:
            with trio.CancelScope(shield=True):
                await end()

    async def limit(self, url, queue, most):
        """An operator's policy, which needs no change to a queue's declaration."""
        policy = json.dumps({"max-length": most, "overflow": "reject-publish"})
        await self._control("set_policy", "-p", url.rpartition("/")[2], "limit", f"^{queue}$", policy)

    async def _control(self, *arguments):
        status = await trio.to_thread.run_sync(self._spawn("rabbitmqctl", *arguments).wait)
        assert status == 0, (self._folder / "output").read_text()

    def stop(self):
        """As an operator would: its script shuts the node down in order."""
        self._server.terminate()
        self._server.wait()

    def kill(self):
        with contextlib.suppress(ProcessLookupError):
            os.killpg(self._server.pid, signal.SIGKILL)
        self._server.wait()


class Peer:
    """The services on either side of socialrec, written with pika from docs/events.md. Its calls block."""

    FLOW_EXCHANGE = "tokenExchange"
    QUEUE = "peer.social-recorded.check"

    def __init__(self, url):
        self.url = url
        self._events = []

    @contextlib.contextmanager
    def channel(self):
        with _connect(self.url) as connection:
            yield connection.channel()

    def declare_flow_exchange(self):
        with self.channel() as channel:
            channel.exchange_declare(self.FLOW_EXCHANGE, "topic", durable=True)

    def send_flow(self, *messages):
        """Each is an address, or the bytes of a body."""
        with self.channel() as channel:
            channel.confirm_delivery()
            for message in messages:
                self.publish_flow(channel, message)

    def publish_flow(self, channel, message):
        body = message if isinstance(message, bytes) else json.dumps({"tokenAddress": message})
        channel.basic_publish(self.FLOW_EXCHANGE, "token.flow", body, pika.BasicProperties(delivery_mode=2))

    def subscribe(self):
        with self.channel() as channel:
            channel.exchange_declare("socialRecordExchange", passive=True)
            channel.queue_declare(self.QUEUE, durable=True, arguments={"x-queue-type": "quorum"})
            channel.queue_bind(self.QUEUE, "socialRecordExchange", "token.social.recorded")

    def subscribe_with_limit(self, queue, most):
        """Another consumer, whose queue refuses what it has no room for."""
        with self.channel() as channel:
            channel.queue_declare(queue, durable=True, arguments={"x-max-length": most, "x-overflow": "reject-publish"})
            channel.queue_bind(queue, "socialRecordExchange", "token.social.recorded")

    def events(self):
        """The bodies of all events so far."""
        self._events += [json.loads(body) for _, body in self.take(self.QUEUE)]
        return self._events

    def take(self, queue):
        """Empty a queue, and give the properties and body of each message."""
        with self.channel() as channel:
            messages = []
            while (got := channel.basic_get(queue, auto_ack=True))[0]:
                messages.append(got[1:])
            return messages

    def count(self, queue):
        """The messages that wait in a queue and are with no consumer."""
        with self.channel() as channel:
            return channel.queue_declare(queue, passive=True).method.message_count
