"""Asks PyTorch, CuPy and JAX how much of their pools is in use. python-sampler.c runs this, and gives it its functions.

It imports no framework, and asks only about a card on which that framework already holds memory.
"""
import atexit
import sys
import time

plan_caches = {}
snapshots = {}


def releasable_in(segment):
    if tuple(segment.get('segment_pool_id', (0, 0))) != (0, 0):
        return 0  # a CUDA graph's
    if not segment.get('is_expandable'):
        return segment['total_size'] if all(block['state'] == 'inactive' for block in segment['blocks']) else 0
    page = (2 if segment['segment_type'] == 'small' else 20) << 20
    pages = start = 0
    for block in segment['blocks']:
        end = start + block['size']
        if block['state'] == 'inactive':
            pages += max(end // page - (start + page - 1) // page, 0)
        start = end
    return pages * page


def releasable_by_pytorch(cuda, card, state, last):
    """What `empty_cache` would give back. A snapshot can be slow, so snapshots get a fiftieth of the time."""
    known, releasable, next_at = snapshots.get(card, (None, 0, 0))
    started = time.monotonic()
    if TRACING and state != known and (last or started >= next_at):
        releasable = sum(releasable_in(segment) for segment in cuda.memory_snapshot() if segment['device'] == card)
        snapshots[card] = state, releasable, started + 50 * (time.monotonic() - started)
    return releasable


def ask_pytorch(card, last):
    cuda = sys.modules['torch'].cuda
    stats = cuda.memory_stats_as_nested_dict(card)
    reserved, active = stats['reserved_bytes']['all'], stats['active_bytes']['all']
    releasable = releasable_by_pytorch(cuda, card, (reserved['current'], active['current']), last)
    return reserved['current'] - active['current'], releasable, active['peak'], 0, 0


def find_plan_cache():
    """Each thread has its own, so this runs on the main one."""
    try:
        cupy = sys.modules['cupy']
        plan_caches[cupy.cuda.runtime.getDevice()] = cupy.fft.config.get_plan_cache()
    except (AttributeError, KeyError, RuntimeError):
        pass  # the plans' work areas then count as live


def has_cupy_plans():
    return 'cupy.cuda.cufft' in sys.modules


def ask_cupy(card, last):
    cupy = sys.modules['cupy']
    cupy.cuda.runtime.setDevice(card)
    cache = plan_caches.get(card)
    if cache is None and has_cupy_plans() and not last:
        on_main_thread(find_plan_cache)
    cached = cupy.get_default_memory_pool().free_bytes()
    return (cached, cached, 0) + ((0, 0) if cache is None else (cache.get_curr_memsize(), cache.get_curr_size()))


def ask_jax(card, last):
    devices = sys.modules['jax._src.xla_bridge']._backends['cuda'].local_devices()
    stats = next(device for device in devices if device.local_hardware_id == card).memory_stats()
    return stats['pool_bytes'] - stats['bytes_in_use'], 0, stats['peak_bytes_in_use'], 0, 0


def at_exit():
    if has_cupy_plans() and not plan_caches:
        find_plan_cache()
    error = getattr(sys, 'last_value', None)
    words = type(error).__name__ + ' '.join(word for word in getattr(error, 'args', ()) if isinstance(word, str))
    finish('OutOfMemory' in words or 'RESOURCE_EXHAUSTED' in words or 'out of memory' in words)


atexit.register(at_exit)
answered = set()
while True:
    last, cards_by_framework = wait_for_change()
    for number, name, ask in (1, 'PyTorch', ask_pytorch), (2, 'CuPy', ask_cupy), (3, 'JAX', ask_jax):
        cards = cards_by_framework[number - 1]
        for card in range(cards.bit_length()):
            try:
                if cards >> card & 1:
                    tell(card, number, *ask(card, last))
                    answered.add(name)
            except Exception as error:
                # While a framework starts, it cannot answer yet.
                if last and name not in answered:
                    note('%s did not say what its pool uses (%r), so all of it counts as live.' % (name, error))
