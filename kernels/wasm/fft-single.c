// The CPU back end's FFT kernels in single precision.
typedef float real;
#define LANES 4
#include "fft/kernels.h"
