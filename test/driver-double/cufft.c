// cuFFT: batches of one-dimensional complex transforms.
#include "double.h"

#include <complex.h>

/** Steps in values, within a row and from one row to the next. */
struct layout {
  size_t stride, distance;
};

struct shape {
  size_t length, rows, value_bytes;
  struct layout in, out;
};

struct plan {
  struct object object;
  /** Its length is 0 until the plan is made. */
  struct shape shape;
  bool caller_allocates;
  uintptr_t work_area;
  CUstream stream;
};

enum { OUTPUT, INPUT, WORK_AREA };

struct execution {
  struct work work;
  struct shape shape;
  int sign;
};

#define FIND_PLAN(plan, handle)                      \
  struct plan *plan = object_with_id(PLAN, handle); \
  if (!plan) return CUFFT_INVALID_PLAN

static bool has_large_factor(size_t length) {
  for (size_t factor = 2; factor <= 127; factor++) {
    while (length % factor == 0) length /= factor;
  }
  return length > 1;
}

static size_t work_bytes(struct shape shape) {
  size_t copies = has_large_factor(shape.length) ? 4 : shape.length > 16384 ? 1 : 0;
  return copies * shape.rows * shape.length * shape.value_bytes;
}

static size_t extent(struct shape shape, struct layout layout) {
  return ((shape.rows - 1) * layout.distance + (shape.length - 1) * layout.stride + 1) * shape.value_bytes;
}

static cufftResult read_shape(struct shape *shape, int rank, long long *lengths, long long *in_embed, long long in_stride,
                              long long in_distance, long long *out_embed, long long out_stride, long long out_distance,
                              cufftType type, long long rows) {
  if (rank < 1 || rank > 3 || !lengths || *lengths < 1 || rows < 1) return refuse(CUFFT_INVALID_SIZE, "the shape is empty");
  if (rank != 1 || (type != CUFFT_C2C && type != CUFFT_Z2Z)) {
    return refuse(CUFFT_NOT_SUPPORTED, "the double has only complex transforms of rank 1");
  }
  *shape = (struct shape){*lengths, rows, type == CUFFT_C2C ? 8 : 16, {1, *lengths}, {1, *lengths}};
  if (!in_embed || !out_embed) return CUFFT_SUCCESS;
  if (in_stride < 1 || out_stride < 1 || in_distance < 1 || out_distance < 1) return refuse(CUFFT_INVALID_VALUE, "a step is below 1");
  shape->in = (struct layout){in_stride, in_distance};
  shape->out = (struct layout){out_stride, out_distance};
  return CUFFT_SUCCESS;
}

static void run_execution(void *self) {
  const struct execution *execution = self;
  const struct range *ranges = execution->work.ranges;
  struct shape shape = execution->shape;
  bool single = shape.value_bytes == 8;
  void *in = (void *)ranges[INPUT].start, *out = (void *)ranges[OUTPUT].start;
  double complex *values = malloc(shape.length * sizeof *values);
  for (size_t row = 0; row < shape.rows; row++) {
    for (size_t k = 0, at = row * shape.in.distance; k < shape.length; k++, at += shape.in.stride) {
      values[k] = single ? ((float complex *)in)[at] : ((double complex *)in)[at];
    }
    transform(values, shape.length, execution->sign);
    for (size_t k = 0, at = row * shape.out.distance; k < shape.length; k++, at += shape.out.stride) {
      if (single) ((float complex *)out)[at] = values[k];
      else ((double complex *)out)[at] = values[k];
    }
  }
  free(values);
  if (ranges[WORK_AREA].bytes) fill_with_junk(ranges[WORK_AREA].start, ranges[WORK_AREA].bytes);
}

static cufftResult execute(cufftHandle handle, void *in, void *out, int sign, size_t value_bytes) {
  FIND_PLAN(plan, handle);
  struct shape shape = plan->shape;
  if (shape.value_bytes != value_bytes) return refuse(CUFFT_INVALID_PLAN, "the plan is not made, or has another type");
  if (sign != CUFFT_FORWARD && sign != CUFFT_INVERSE) return refuse(CUFFT_INVALID_VALUE, "%d is not a direction", sign);
  if (!in || !out || ((uintptr_t)in | (uintptr_t)out) % value_bytes) return refuse(CUFFT_INVALID_VALUE, "the data is null or misaligned");
  struct stream *stream;
  if (plan->object.context != current) return refuse(CUFFT_EXEC_FAILED, "the plan's context is not current");
  if (check_context(current) || find_own_stream(plan->stream, &stream)) return CUFFT_EXEC_FAILED;

  struct range input = {(uintptr_t)in, extent(shape, shape.in)}, output = {(uintptr_t)out, extent(shape, shape.out), true};
  struct range area = {plan->work_area, plan->caller_allocates ? work_bytes(shape) : 0, true};
  if (area.bytes && !area.start) return refuse(CUFFT_NO_WORKSPACE, "the plan needs a work area of %zu bytes", area.bytes);
  if (area.bytes && area.start % value_bytes) violation("the work area is misaligned");
  if (in != out && overlap(input, output)) violation("the input and the output partly overlap");
  if (overlap(area, input) || overlap(area, output)) violation("the work area overlaps the data");
  struct execution *execution = calloc(1, sizeof *execution);
  struct work work = {run_execution, {[OUTPUT] = output, [INPUT] = input, [WORK_AREA] = area}, .uses = handle};
  *execution = (struct execution){work, shape, sign};
  enqueue(stream, execution);
  return CUFFT_SUCCESS;
}

cufftResult cufftGetVersion(int *version) {
  ENTER(NEEDS_NOTHING);
  *version = CUFFT_VERSION;
  return CUFFT_SUCCESS;
}

cufftResult cufftCreate(cufftHandle *handle) {
  ENTER(NEEDS_NOTHING);
  if (!current) violation("with no current context, cuFFT would make one of its own on the first card");
  if (check_context(current)) return CUFFT_INTERNAL_ERROR;
  *handle = ((struct object *)create_object(PLAN, sizeof(struct plan), current, NULL))->id;
  return CUFFT_SUCCESS;
}

cufftResult cufftSetAutoAllocation(cufftHandle handle, int automatic) {
  ENTER(NEEDS_NOTHING);
  FIND_PLAN(plan, handle);
  if (plan->shape.length) violation("the plan is made already, so this has no effect");
  else plan->caller_allocates = !automatic;
  return CUFFT_SUCCESS;
}

cufftResult cufftGetSizeMany64(cufftHandle handle, int rank, long long *lengths, long long *in_embed, long long in_stride,
                               long long in_distance, long long *out_embed, long long out_stride, long long out_distance,
                               cufftType type, long long rows, size_t *bytes) {
  ENTER(NEEDS_NOTHING);
  FIND_PLAN(plan, handle);
  struct shape shape;
  TRY(read_shape(&shape, rank, lengths, in_embed, in_stride, in_distance, out_embed, out_stride, out_distance, type, rows));
  *bytes = work_bytes(shape);
  return CUFFT_SUCCESS;
}

cufftResult cufftMakePlanMany64(cufftHandle handle, int rank, long long *lengths, long long *in_embed, long long in_stride,
                                long long in_distance, long long *out_embed, long long out_stride, long long out_distance,
                                cufftType type, long long rows, size_t *bytes) {
  ENTER(NEEDS_NOTHING);
  FIND_PLAN(plan, handle);
  if (plan->shape.length) return refuse(CUFFT_INVALID_PLAN, "a handle takes one plan");
  if (plan->object.context != current) return refuse(CUFFT_INTERNAL_ERROR, "the plan's context is not current");
  if (check_context(current)) return CUFFT_INTERNAL_ERROR;
  struct shape shape;
  TRY(read_shape(&shape, rank, lengths, in_embed, in_stride, in_distance, out_embed, out_stride, out_distance, type, rows));
  if (charge(plan, settings.plan_cost + (plan->caller_allocates ? 0 : work_bytes(shape)))) return CUFFT_ALLOC_FAILED;
  plan->shape = shape;
  *bytes = work_bytes(shape);
  return CUFFT_SUCCESS;
}

cufftResult cufftSetWorkArea(cufftHandle handle, void *area) {
  ENTER(NEEDS_NOTHING);
  FIND_PLAN(plan, handle);
  if (!plan->shape.length) return refuse(CUFFT_INVALID_PLAN, "the plan is not made");
  plan->caller_allocates = true;
  plan->work_area = (uintptr_t)area;
  return CUFFT_SUCCESS;
}

cufftResult cufftSetStream(cufftHandle handle, cudaStream_t stream) {
  ENTER(NEEDS_NOTHING);
  FIND_PLAN(plan, handle);
  plan->stream = stream;
  return CUFFT_SUCCESS;
}

cufftResult cufftExecC2C(cufftHandle handle, cufftComplex *in, cufftComplex *out, int direction) {
  ENTER(NEEDS_NOTHING);
  return execute(handle, in, out, direction, sizeof *in);
}

cufftResult cufftExecZ2Z(cufftHandle handle, cufftDoubleComplex *in, cufftDoubleComplex *out, int direction) {
  ENTER(NEEDS_NOTHING);
  return execute(handle, in, out, direction, sizeof *in);
}

cufftResult cufftDestroy(cufftHandle handle) {
  ENTER(NEEDS_NOTHING);
  FIND_PLAN(plan, handle);
  if (plan->object.context != current) violation("the plan's context is not current");
  check_object_idle(&plan->object);
  destroy_object(plan);
  return CUFFT_SUCCESS;
}
