"""Hosts of the tests' own: network namespaces on one bridge, with no route to anywhere else."""

import secrets
import subprocess
from contextlib import ExitStack, suppress

from support.addresses import addresses


def ip(line):
    return subprocess.run(["ip", *line.split()], check=True, capture_output=True, text=True).stdout


class Network(ExitStack):
    """The bridge lies in the host `hub`. This machine joins it too, as address 1."""

    def __enter__(self):
        self._tag, self._addresses = f"ps{secrets.token_hex(3)}", {}
        # 198.18.0.0/15 is set aside for tests.
        subnets = (f"198.19.{secrets.randbelow(256)}" for _ in range(100))
        self._subnet = next(net for net in subnets if not ip(f"route show root {net}.0/24"))
        try:
            self._create("hub")
            self._hub("link add bridge0 type bridge")
            self._hub(f"address add {self.address('hub')}/24 dev bridge0")
            self._hub("link set bridge0 up")
            with addresses(changing=True):
                self._connect("here", "", f"{self._subnet}.1")
            self.callback(self._leave)
        except BaseException:
            self.close()
            raise
        return self

    def add(self, host):
        self._create(host)
        self._connect(host, f"-n {self._tag}-{host}", self.address(host))

    def address(self, host):
        return self._addresses[host]

    def plug(self, host, is_in):
        self._hub(f"link set to-{host} {'up' if is_in else 'down'}")

    def on(self, host, hidden=None):
        """What to put before a command to run it there, with the folder `hidden` out of sight."""
        cover = ["sh", "-c", 'mount -t tmpfs none "$0" && exec "$@"', hidden] if hidden else []
        return ["ip", "netns", "exec", f"{self._tag}-{host}", *cover]

    def _leave(self):
        with addresses(changing=True):
            ip(f"link delete {self._tag}")

    def _create(self, host):
        ip(f"netns add {self._tag}-{host}")
        self.callback(ip, f"netns delete {self._tag}-{host}")
        ip(f"-n {self._tag}-{host} link set lo up")
        self._addresses[host] = f"{self._subnet}.{len(self._addresses) + 2}"

    def _connect(self, host, where, address):
        ip(f"{where} link add {self._tag} type veth peer name to-{host} netns {self._tag}-hub")
        ip(f"{where} address add {address}/24 dev {self._tag}")
        # An IPv6 address would arrive a second later, as one more change.
        with suppress(subprocess.CalledProcessError):  # The kernel may lack IPv6.
            ip(f"{where} link set {self._tag} addrgenmode none")
        ip(f"{where} link set {self._tag} up")
        self._hub(f"link set to-{host} master bridge0 up")

    def _hub(self, line):
        ip(f"-n {self._tag}-hub {line}")
