"""Posts each line of a file to `serve`, as a shop would: python examples/post_events.py FILE HOST:PORT"""

import sys
from collections import Counter
from http.client import HTTPConnection
from pathlib import Path

server, statuses = HTTPConnection(sys.argv[2]), Counter()
for line in Path(sys.argv[1]).read_bytes().splitlines():
    server.request("POST", "/events", line)
    with server.getresponse() as response:
        response.read()
        statuses[response.status] += 1
print("Responses by status:", dict(statuses))
