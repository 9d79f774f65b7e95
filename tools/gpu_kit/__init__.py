"""The kit that checks and times Verbatim on a GPU machine.

build.py packs it, with programs.py and packs.py. On the GPU machine, check.py runs the parts in
bits.py, hardware.py and speed.py, which reach the kit's programs through kit.py.
"""
