"""A transport for --via that meddles: peer.py skew|cut|KIND framelab agent."""
import json
import os
import random
import socket
import struct
import subprocess
import sys
import time

HELLO, PING, RUN, TURN, STOP, CONCLUDE, PROGRESS, STATE, FILE, DONE, ERROR = range(1, 12)
OFFSET_NS, DRIFT = 5 * 10**12, 0.002
mode = sys.argv[1]
agent = subprocess.Popen(sys.argv[2:], stdout=subprocess.PIPE)
noise = random.Random(mode)


def send(kind, payload, length=None):
    sys.stdout.buffer.write(b"\x01FLA" + struct.pack("<II", kind, length or len(payload)) + payload)
    sys.stdout.buffer.flush()


def meddle(kind, payload):
    if mode == "skew" and kind == PING:
        pong = json.loads(payload)
        time.sleep(noise.expovariate(2000))
        return json.dumps(pong | {"time_ns": OFFSET_NS + round(pong["time_ns"] * (1 + DRIFT))}).encode()
    if mode == "version" and kind == HELLO:
        return payload.replace(b'"version":3', b'"version":9')
    if mode == "cut" and kind == FILE and payload.startswith(b"frames.csv\0") and b"\n1,200," in payload:
        send(kind, payload[:-9])
        socket.socket(fileno=1).shutdown(socket.SHUT_RDWR)
        os._exit(0)
    if mode.startswith("name:") and kind == STATE and b"length_reached" in payload:
        send(FILE, mode[5:].encode() + b"\0text")
    if mode == "length" and kind == STATE and b"length_reached" in payload:
        send(FILE, b"frames.csv\0", 2**32 - 1)
    if mode == "picture" and payload.startswith(b"recording.json\0"):
        return payload.replace(b"screenshots/frame", b"../../../../frame")
    if mode.startswith("fuzz") and kind != HELLO and payload and noise.random() < 0.15:
        changed = bytearray(payload)
        for _ in range(noise.randint(1, 4)):
            changed[noise.randrange(len(changed))] = noise.choice(b"0129-e{}[]\",\xff")
        return bytes(changed)
    return payload


sys.stdout.buffer.write(b"Welcome to this machine\n")
while head := agent.stdout.read(12):
    kind, length = struct.unpack("<II", head[4:])
    send(kind, meddle(kind, agent.stdout.read(length)))
