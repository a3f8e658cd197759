import sys

import torch
from measured import finish, held, samples

a = torch.from_numpy(samples()).cuda()
a = torch.fft.fft(a)
a = torch.fft.ifft(a)
result = a.cpu().numpy()

before = held()
if 'empty' in sys.argv:
    torch.cuda.empty_cache()
finish(result, emptied=before - held())
