"""Runs DPDK's ipsec-secgw on capture files, in both directions, and checks it with scapy.

gateway.py IPSEC-SECGW EAL-OPTION...
"""

import logging
import random
import signal
import subprocess
import sys
import tempfile
import time
from collections import Counter
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

logging.getLogger("scapy").setLevel(logging.ERROR)

from scapy.layers.inet import IP, UDP  # noqa: E402
from scapy.layers.ipsec import ESP, SecurityAssociation  # noqa: E402
from scapy.layers.l2 import Ether  # noqa: E402
from scapy.utils import RawPcapReader, RawPcapWriter  # noqa: E402

PACKETS_PER_ASSOCIATION = 24
MBUF_SIZE = 2176
ETHERNET = bytes(Ether(src="02:00:00:00:00:01", dst="02:00:00:00:00:02", type=0x0800))
GATEWAY, PEER = "192.0.2.1", "192.0.2.2"


@dataclass(frozen=True)
class Suite:
    """Algorithms by their names in ipsec-secgw and in scapy. Key lengths include the salt."""

    cipher: str
    scapy_cipher: str
    key_len: int
    auth: str = ""
    scapy_auth: str = "NULL"
    auth_key_len: int = 0


SHA1 = ("sha1-hmac", "HMAC-SHA1-96", 20)
SHA256 = ("sha256-hmac", "SHA2-256-128", 32)
# ipsec-secgw's own ESP code knows only these. With -l it uses librte_ipsec, which knows all.
LEGACY_SUITES = [
    Suite("aes-128-gcm", "AES-GCM", 20),
    Suite("aes-256-gcm", "AES-GCM", 36),
    Suite("aes-128-cbc", "AES-CBC", 16, *SHA1),
    Suite("aes-256-cbc", "AES-CBC", 32, *SHA256),
    Suite("aes-128-ctr", "AES-CTR", 20, *SHA1),
    Suite("null", "NULL", 0, *SHA256),
]
SUITES = [
    *LEGACY_SUITES,
    Suite("aes-128-ccm", "AES-CCM", 20),
    Suite("chacha20-poly1305", "CHACHA20-POLY1305", 36),
    Suite("aes-192-cbc", "AES-CBC", 24, "sha384-hmac", "SHA2-384-192", 48),
    Suite("aes-256-cbc", "AES-CBC", 32, "sha512-hmac", "SHA2-512-256", 64),
]
# librte_ipsec gets GMAC wrong in two cases, whatever the driver. It misplaces the high half of an
# extended sequence number, and for the CPU-crypto call it leaves the salt out of outbound IVs.
GMAC = Suite("null", "AES-NULL-GMAC", 20, "aes-gmac")


class Association:
    """One direction of one tunnel, which carries the traffic to 10.0.SPI.0/24."""

    def __init__(self, spi: int, suite: Suite, inbound: bool, esn: bool) -> None:
        self.spi, self.suite, self.inbound = spi, suite, inbound
        self.key, self.auth_key = (
            random.randbytes(suite.key_len),
            random.randbytes(suite.auth_key_len),
        )
        self.ends = (PEER, GATEWAY) if inbound else (GATEWAY, PEER)
        self.scapy = SecurityAssociation(
            ESP,
            spi=spi,
            crypt_algo=suite.scapy_cipher,
            # CCM's salt has 3 bytes, although ipsec-secgw asks for 4.
            crypt_key=self.key[:-1] if suite.scapy_cipher == "AES-CCM" else self.key,
            auth_algo=suite.scapy_auth,
            auth_key=self.auth_key,
            tunnel_header=IP(src=self.ends[0], dst=self.ends[1]),
            esn_en=esn,
        )

    def rules(self, kind: str) -> str:
        suite, way = self.suite, "in" if self.inbound else "out"
        if suite.auth == "aes-gmac":
            # To scapy it is an AEAD.
            keys = f"cipher_algo null auth_algo aes-gmac auth_key {self.key.hex(':')}"
        elif suite.auth:
            keys = f"cipher_algo {suite.cipher} "
            keys += f"cipher_key {self.key.hex(':')} " if self.key else ""
            keys += f"auth_algo {suite.auth} auth_key {self.auth_key.hex(':')}"
        else:
            keys = f"aead_algo {suite.cipher} aead_key {self.key.hex(':')}"
        return (
            f"sp ipv4 {way} esp protect {self.spi} pri 1 dst 10.0.{self.spi}.0/24 "
            "sport 0:65535 dport 0:65535\n"
            f"sa {way} {self.spi} {keys} mode ipv4-tunnel src {self.ends[0]} dst {self.ends[1]} "
            f"type {kind}\n"
        )

    def new_packet(self, jumbo: bool) -> IP:
        # The gateway drops a packet whose ESP trailer would cross the end of an mbuf.
        full_mbufs = random.randrange(4) if jumbo else 0
        length = full_mbufs * MBUF_SIZE + random.randint(8, random.choice([80, 1300]))
        payload = random.randbytes(length)
        return IP(bytes(IP(src="10.1.0.1", dst=f"10.0.{self.spi}.1") / UDP(dport=9) / payload))


def write_capture(path: Path, packets: list[bytes]) -> None:
    with RawPcapWriter(str(path), linktype=1) as writer:
        for packet in packets:
            writer.write(ETHERNET + packet)


def read_capture(path: Path) -> list[bytes]:
    """The IP packets that have been written so far."""
    if not path.exists() or path.stat().st_size < 24:
        return []
    with closing(RawPcapReader(str(path))) as reader:
        return [frame[len(ETHERNET) :] for frame, _ in reader]


def run_gateway(command: list[str], folder: Path, expected: int) -> None:
    """ipsec-secgw never exits, so it is stopped when it has sent enough, or has had its time."""
    outputs = [folder / "out0.pcap", folder / "out1.pcap"]
    with (folder / "log").open("w") as log:
        gateway = subprocess.Popen(command, cwd=folder, stdout=log, stderr=log)
    try:
        sent, deadline = 0, time.monotonic() + 60
        while sent < expected and gateway.poll() is None and time.monotonic() < deadline:
            time.sleep(0.1)
            before, sent = sent, sum(len(read_capture(path)) for path in outputs)
            if sent > before:
                deadline = time.monotonic() + 15
        gateway.send_signal(signal.SIGINT)
        gateway.wait(30)
    finally:
        gateway.kill()


def check(command: list[str], options: list[str], kind: str, suites: list[Suite]) -> None:
    esn, jumbo = "-e" in options, "--mtu" in options
    inbound = [Association(1 + i, suite, True, esn) for i, suite in enumerate(suites)]
    outbound = {101 + i: Association(101 + i, suite, False, esn) for i, suite in enumerate(suites)}
    esp, opened, clear, forged = [], [], [], 0
    for number in range(PACKETS_PER_ASSOCIATION):
        for association in random.sample(inbound, len(inbound)):
            packet = association.new_packet(jumbo)
            sealed = bytearray(bytes(association.scapy.encrypt(packet)))
            # The last ones are good, so that every forgery has been seen when they come out.
            if random.random() < 0.15 and number < PACKETS_PER_ASSOCIATION - 1:
                sealed[random.randrange(28, len(sealed))] ^= 1 << random.randrange(8)
                forged += 1
            else:
                opened.append(bytes(packet[UDP]))
            esp.append(bytes(sealed))
        clear += [association.new_packet(jumbo) for association in outbound.values()]

    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        rules = "".join(association.rules(kind) for association in [*inbound, *outbound.values()])
        routes = f"rt ipv4 dst {PEER}/32 port 0\nrt ipv4 dst 10.0.0.0/16 port 1\n"
        (folder / "gateway.cfg").write_text(rules + routes)
        write_capture(folder / "in0.pcap", esp)
        write_capture(folder / "in1.pcap", [bytes(packet) for packet in clear])
        ports = [f"net_pcap{n},rx_pcap=in{n}.pcap,tx_pcap=out{n}.pcap" for n in range(2)]
        devices = [f"--vdev={device}" for device in ["crypto_combcrypt", *ports, "pcap_offloads"]]
        own = ["-p", "0x3", "-u", "0x1", "-P", "--config", "(0,0,0),(1,0,0)", "-f", "gateway.cfg"]
        run_gateway([*command, *devices, "--", *own, *options], folder, len(opened) + len(clear))
        sent = [IP(packet) for packet in read_capture(folder / "out0.pcap")]
        delivered = [bytes(IP(packet)[UDP]) for packet in read_capture(folder / "out1.pcap")]
        log = (folder / "log").read_text()[-3000:]

    label = f"{kind}, {' '.join(options) or 'legacy mode'}"
    if Counter(delivered) != Counter(opened):
        sys.exit(
            f"{log}\n{label}: {len(delivered)} packets came in, not the {len(opened)} good ones"
        )
    # scapy raises an exception for a wrong tag.
    recovered = [bytes(outbound[packet[ESP].spi].scapy.decrypt(packet)[UDP]) for packet in sent]
    if Counter(recovered) != Counter(bytes(packet[UDP]) for packet in clear):
        sys.exit(
            f"{log}\n{label}: {len(sent)} packets went out, not the {len(clear)} that were given"
        )
    print(f"{label}: {len(opened)} opened, {forged} forgeries dropped, {len(sent)} sealed")


def main(command: list[str]) -> None:
    random.seed(2015)
    check(command, [], "no-offload", LEGACY_SUITES)
    check(command, ["-l"], "no-offload", [*SUITES, GMAC])
    check(command, ["-l", "-e", "-w", "1024"], "no-offload", SUITES)
    check(command, ["-l"], "cpu-crypto", SUITES)
    # These packets lie in chains of up to four mbufs.
    check(command, ["-l", "--mtu", "9000"], "no-offload", [*SUITES, GMAC])
    check(command, ["-l", "--mtu", "9000", "-e", "-w", "1024"], "cpu-crypto", SUITES)


if __name__ == "__main__":
    main(sys.argv[1:])
