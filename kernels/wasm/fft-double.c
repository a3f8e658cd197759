// The CPU back end's FFT kernels in double precision.
typedef double real;
#define LANES 2
#include "fft/kernels.h"
