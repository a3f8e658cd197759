// The reference FFT, or a training loop with cuBLAS in a CUDA graph, on Thrust's vectors and the static runtime.
#include <cublas_v2.h>
#include <cufft.h>
#include <thrust/complex.h>
#include <thrust/copy.h>
#include <thrust/device_vector.h>
#include <unistd.h>

#include <cstdio>
#include <cstring>
#include <vector>

template <class Value>
static void finish(const std::vector<Value> &result) {
  unsigned checksum = 0, pid;
  for (size_t word = 0; word < result.size() * sizeof(Value) / 4; word++) checksum = checksum * 31 + ((const unsigned *)result.data())[word];
  long mebibytes, own = 0, all = 0;
  FILE *rows = popen("nvidia-smi --query-compute-apps=pid,used_memory --format=csv,noheader,nounits", "r");
  for (; fscanf(rows, "%u, %ld", &pid, &mebibytes) == 2; all += mebibytes) own += pid == (unsigned)getpid() ? mebibytes : 0;
  pclose(rows);
  printf("{\"checksum\": %u, \"held\": %ld}\n", checksum, (own ? own : all) << 20);
}

static std::vector<float> noise(size_t count) {
  std::vector<float> values(count);
  for (size_t index = 0; index < count; index++) values[index] = (unsigned)(index * 2654435761u) / 4294967296.f;
  return values;
}

// The vectors on the card are never deleted, so that the process ends with what nvidia-smi was asked about.
static void transform() {
  using Complex = thrust::complex<float>;
  auto &a = *new thrust::device_vector<float>(noise(2000L * 64 * 2048));
  auto &spectrum = *new thrust::device_vector<Complex>(a.begin(), a.end());
  auto &back = *new thrust::device_vector<Complex>(a.size());
  cufftHandle plan;
  cufftPlan1d(&plan, 2048, CUFFT_C2C, 2000 * 64);
  cufftExecC2C(plan, (cufftComplex *)spectrum.data().get(), (cufftComplex *)spectrum.data().get(), CUFFT_FORWARD);
  cufftExecC2C(plan, (cufftComplex *)spectrum.data().get(), (cufftComplex *)back.data().get(), CUFFT_INVERSE);
  std::vector<Complex> result(back.size());
  thrust::copy(back.begin(), back.end(), result.begin());
  finish(result);
}

static void train() {
  const int rows = 8192, features = 4096, outputs = 64;
  const float one = 1, minus_one = -1, rate = -1e-7f;
  auto on_card = [](std::vector<float> values) { return (new thrust::device_vector<float>(values))->data().get(); };
  float *inputs = on_card(noise(rows * features)), *targets = on_card(noise(rows * outputs));
  float *errors = on_card(noise(rows * outputs)), *weights = on_card(std::vector<float>(features * outputs));
  cudaStream_t stream;
  cublasHandle_t blas;
  cudaGraph_t graph;
  cudaGraphExec_t step;
  cudaStreamCreate(&stream);
  cublasCreate(&blas);
  cublasSetStream(blas, stream);
  cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
  cudaMemcpyAsync(errors, targets, sizeof(float[rows][outputs]), cudaMemcpyDeviceToDevice, stream);
  cublasSgemm(blas, CUBLAS_OP_N, CUBLAS_OP_N, rows, outputs, features, &one, inputs, rows, weights, features, &minus_one, errors, rows);
  cublasSgemm(blas, CUBLAS_OP_T, CUBLAS_OP_N, features, outputs, rows, &rate, inputs, rows, errors, rows, &one, weights, features);
  if (cudaStreamEndCapture(stream, &graph) || cudaGraphInstantiate(&step, graph)) abort();
  for (int round = 0; round < 20; round++) cudaGraphLaunch(step, stream);
  std::vector<float> result(features * outputs);
  if (cudaMemcpy(result.data(), weights, result.size() * sizeof(float), cudaMemcpyDeviceToHost)) abort();
  finish(result);
}

int main(int, char **words) try {
  strcmp(words[1], "fft") == 0 ? transform() : train();
} catch (const std::bad_alloc &error) {
  fprintf(stderr, "%s\n", error.what());
  return 1;
}
