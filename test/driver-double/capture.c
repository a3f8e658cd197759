// Stream capture, as far as a watcher can break it. What is queued in a capture is dropped, and no graph is made.
#include "double.h"

static __thread CUstreamCaptureMode thread_mode = CU_STREAM_CAPTURE_MODE_GLOBAL;
static int global_captures;

CUresult check_no_capture(const struct stream *stream) {
  if (!(stream && stream->capturing) && (!global_captures || thread_mode == CU_STREAM_CAPTURE_MODE_RELAXED)) return CUDA_SUCCESS;
  violation("this breaks a stream capture");
  return CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED;
}

CUresult cuThreadExchangeStreamCaptureMode(CUstreamCaptureMode *mode) {
  ENTER(NEEDS_INIT);
  CUstreamCaptureMode before = thread_mode;
  thread_mode = *mode;
  *mode = before;
  return CUDA_SUCCESS;
}

CUresult cuStreamBeginCapture(CUstream handle, CUstreamCaptureMode mode) {
  ENTER(NEEDS_CONTEXT);
  struct stream *stream;
  TRY(find_own_stream(handle, &stream));
  REQUIRE(mode == CU_STREAM_CAPTURE_MODE_GLOBAL && !stream->capturing && stream != current->default_stream);
  stream->capturing = true;
  global_captures++;
  return CUDA_SUCCESS;
}

CUresult cuStreamEndCapture(CUstream handle, CUgraph *graph) {
  ENTER(NEEDS_CONTEXT);
  struct stream *stream;
  TRY(find_own_stream(handle, &stream));
  REQUIRE(stream->capturing);
  stream->capturing = false;
  global_captures--;
  *graph = NULL;
  return CUDA_SUCCESS;
}

CUresult cuStreamIsCapturing(CUstream handle, CUstreamCaptureStatus *state) {
  ENTER(NEEDS_CONTEXT);
  struct stream *stream;
  TRY(find_stream(handle, &stream));
  *state = stream->capturing ? CU_STREAM_CAPTURE_STATUS_ACTIVE : CU_STREAM_CAPTURE_STATUS_NONE;
  return CUDA_SUCCESS;
}
