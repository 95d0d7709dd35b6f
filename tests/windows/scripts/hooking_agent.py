"""A coding agent with command hooks, under Wine. It prints the answer that its hook gets.

Its arguments are the Python and the script of an MCP server, and then the hook's command.
"""

import subprocess
import sys

python, script, *hook = sys.argv[1:]
with subprocess.Popen([python, script], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as server:
    answer = b""
    while not answer and server.poll() is None:
        event = '{"größe": 1}'.encode()
        answer = subprocess.run(hook, input=event, stdout=subprocess.PIPE, check=True).stdout
    sys.stdout.buffer.write(answer)
