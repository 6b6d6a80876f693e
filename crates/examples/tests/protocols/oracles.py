"""Scapy's ESP and libsrtp's SRTP, for the tests beside this file.

The argument names one of them. Each line of input is a packet, and gets one line of output.
"""

import functools
import sys

NOT_INSTALLED = 77

try:
    import pylibsrtp
    from scapy.layers.inet import IP
    from scapy.layers.ipsec import ESP, IPSecIntegrityError, SecurityAssociation
except ModuleNotFoundError as error:
    print(f"{error.name} is missing (`make vectors` installs it)", file=sys.stderr)
    sys.exit(NOT_INSTALLED)


def esp(cipher: str, key: str, mac: str, mac_key: str, high: str, packet: str) -> str:
    """Opens a packet. `high` is the high half of an extended sequence number, or empty."""
    outer = IP(bytes(IP(src="192.0.2.1", dst="198.51.100.1", proto=50) / bytes.fromhex(packet)))
    association = SecurityAssociation(
        ESP,
        spi=0x100,
        seq_num=outer[ESP].seq,
        crypt_algo=cipher,
        crypt_key=bytes.fromhex(key),
        crypt_icv_size=16 if mac == "NULL" else None,
        auth_algo=mac,
        auth_key=bytes.fromhex(mac_key),
        esn_en=bool(high),
        esn=int(high or "0", 16),
    )
    try:
        return bytes(association.decrypt(outer).payload).hex()
    except IPSecIntegrityError:
        return "rejected"


@functools.cache
def sender(profile: str, master: str) -> pylibsrtp.Session:
    """The session that has seen the earlier packets, and so knows the rollover counter."""
    policy = pylibsrtp.Policy(
        key=bytes.fromhex(master),
        ssrc_type=pylibsrtp.Policy.SSRC_ANY_OUTBOUND,
        srtp_profile=getattr(pylibsrtp.Policy, f"SRTP_PROFILE_{profile}"),
    )
    return pylibsrtp.Session(policy)


def srtp(profile: str, master: str, packet: str) -> str:
    """Protects an RTP packet, given the master key followed by the master salt."""
    return sender(profile, master).protect(bytes.fromhex(packet)).hex()


if __name__ == "__main__":
    for line in sys.stdin.read().splitlines():
        fields = line.split(",")
        print(esp(*fields) if sys.argv[1] == "esp" else srtp(*fields))
