// The sources of Python packages that answer as the real frameworks do. Their libraries are copies of framework.c.
const BINDING = `import ctypes, os, sys, types
def bind(name):
    library = ctypes.CDLL(os.path.join(os.path.dirname(__file__), name))
    library.take.restype = ctypes.c_uint64
    return lambda size, how='take': getattr(library, how)(ctypes.c_uint64(size << 20)), lambda block: library.give_back(ctypes.c_uint64(block))
`;

export const PACKAGES = {
  torch: `${BINDING}
take, give_back = bind('libc10_cuda.so')
plan, workspace = bind('libcufft.so.11')[0], bind('libcublas.so.12')[0]
segments, is_expandable = [], False
def empty(size, how='take'):
    address = take(size, how)
    if not address and how == 'take': raise type('OutOfMemoryError', (RuntimeError,), {})('CUDA out of memory')
    segments.append({'device': 0, 'address': address, 'total_size': size << 20, 'segment_type': 'large', 'is_expandable': is_expandable, 'blocks': [{'size': size << 20, 'state': 'active_allocated'}]})
    return segments[-1]
def backward(size):
    import _thread
    done = _thread.allocate_lock(); done.acquire()
    _thread.start_new_thread(lambda: (workspace(size), done.release()), ()); done.acquire()
def keep(segment, size):
    rest = {'size': segment['total_size'] - (size << 20), 'state': 'inactive'}
    segment['blocks'] = [{'size': size << 20, 'state': 'active_allocated'}, rest][not size:]
def stats(card):
    active = sum(block['size'] for segment in segments for block in segment['blocks'] if block['state'] != 'inactive')
    return {'reserved_bytes': {'all': {'current': sum(segment['total_size'] for segment in segments)}}, 'active_bytes': {'all': {'current': active, 'peak': active}}}
cuda = types.SimpleNamespace(memory_stats_as_nested_dict=stats, memory_snapshot=lambda: segments)`,
  cupy: `${BINDING}
import threading
from types import SimpleNamespace as Space
take = bind('memory.so')[0]
sys.modules['cupy.cuda.cufft'] = Space()
def get_plan_cache():
    own = threading.current_thread() is threading.main_thread()
    return Space(get_curr_memsize=lambda: own * 30 << 20, get_curr_size=lambda: own * 3)
cuda, fft = Space(runtime=Space(getDevice=lambda: 0, setDevice=int)), Space(config=Space(get_plan_cache=get_plan_cache))
get_default_memory_pool = lambda: Space(free_bytes=lambda: 20 << 20)`,
  jax: `${BINDING}
from types import SimpleNamespace as Space
take = bind('xla_cuda_plugin.so')[0]
device = Space(local_hardware_id=0, memory_stats=lambda: {'pool_bytes': 400 << 20, 'bytes_in_use': 10 << 20, 'peak_bytes_in_use': 50 << 20})
sys.modules['jax._src.xla_bridge'] = Space(_backends={'cuda': Space(local_devices=lambda: [device])})`,
};
