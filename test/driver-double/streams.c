// Streams and events. As on a real driver, waits and queries may cross contexts, and records may not.
#include "double.h"

struct stream_handle {
  struct object object;
  struct stream *stream;
};

struct event {
  struct object object;
  bool timed;
  int queries;
  struct mark mark;
};

CUresult find_stream(CUstream handle, struct stream **stream) {
  if (!handle || handle == CU_STREAM_LEGACY) {
    *stream = current->default_stream;
  } else if (handle == CU_STREAM_PER_THREAD) {
    static __thread struct stream *own[MAX_DEVICES];
    *stream = own[device_of(current)] = own[device_of(current)] ?: create_stream(current, true);
  } else {
    FIND(struct stream_handle, found, STREAM, handle);
    *stream = found->stream;
  }
  return (*stream)->context->dead;
}

CUresult find_own_stream(CUstream handle, struct stream **stream) {
  TRY(find_stream(handle, stream));
  if ((*stream)->context == current) return CUDA_SUCCESS;
  return refuse(CUDA_ERROR_INVALID_HANDLE, "the stream belongs to another context");
}

CUresult cuStreamCreate(CUstream *handle, unsigned flags) {
  ENTER(NEEDS_CONTEXT);
  REQUIRE(handle && flags <= CU_STREAM_NON_BLOCKING);
  struct stream_handle *created = create_object(STREAM, sizeof *created, current, NULL);
  created->stream = create_stream(current, flags == CU_STREAM_DEFAULT);
  *handle = handle_of(created);
  return CUDA_SUCCESS;
}

CUresult cuStreamDestroy(CUstream handle) {
  ENTER(NEEDS_CONTEXT);
  FIND(struct stream_handle, found, STREAM, handle);
  destroy_object(found);
  return CUDA_SUCCESS;
}

CUresult cuStreamSynchronize(CUstream handle) {
  ENTER(NEEDS_CONTEXT);
  struct stream *stream;
  TRY(find_stream(handle, &stream));
  TRY(check_no_capture(stream));
  if (stream == current->default_stream) enqueue_wait(stream, (struct mark){0});
  return run_until(end_of(stream));
}

CUresult cuStreamQuery(CUstream handle) {
  ENTER(NEEDS_CONTEXT);
  struct stream *stream;
  TRY(find_stream(handle, &stream));
  return poll_mark(end_of(stream), &stream->queries);
}

CUresult cuStreamWaitEvent(CUstream stream_handle, CUevent handle, unsigned flags) {
  ENTER(NEEDS_CONTEXT);
  REQUIRE(flags == CU_EVENT_WAIT_DEFAULT);
  struct stream *stream;
  TRY(find_stream(stream_handle, &stream));
  FIND(struct event, event, EVENT, handle);
  enqueue_wait(stream, event->mark);
  return CUDA_SUCCESS;
}

CUresult cuEventCreate(CUevent *handle, unsigned flags) {
  ENTER(NEEDS_CONTEXT);
  REQUIRE(handle && !(flags & ~(CU_EVENT_BLOCKING_SYNC | CU_EVENT_DISABLE_TIMING)));
  struct event *event = create_object(EVENT, sizeof *event, current, NULL);
  event->timed = !(flags & CU_EVENT_DISABLE_TIMING);
  *handle = handle_of(event);
  return CUDA_SUCCESS;
}

CUresult cuEventDestroy(CUevent handle) {
  ENTER(NEEDS_CONTEXT);
  FIND(struct event, event, EVENT, handle);
  destroy_object(event);
  return CUDA_SUCCESS;
}

CUresult cuEventRecord(CUevent handle, CUstream stream_handle) {
  ENTER(NEEDS_CONTEXT);
  struct stream *stream;
  TRY(find_stream(stream_handle, &stream));
  FIND(struct event, event, EVENT, handle);
  if (event->object.context != stream->context) {
    return refuse(CUDA_ERROR_INVALID_HANDLE, "the event and the stream belong to different contexts");
  }
  enqueue_wait(stream, (struct mark){0});
  event->mark = end_of(stream);
  event->queries = 0;
  return CUDA_SUCCESS;
}

CUresult cuEventQuery(CUevent handle) {
  ENTER(NEEDS_CONTEXT);
  FIND(struct event, event, EVENT, handle);
  TRY(check_no_capture(NULL));
  return poll_mark(event->mark, &event->queries);
}

CUresult cuEventSynchronize(CUevent handle) {
  ENTER(NEEDS_CONTEXT);
  FIND(struct event, event, EVENT, handle);
  return run_until(event->mark);
}

CUresult cuEventElapsedTime(float *milliseconds, CUevent start_handle, CUevent end_handle) {
  ENTER(NEEDS_CONTEXT);
  REQUIRE(milliseconds);
  FIND(struct event, start, EVENT, start_handle);
  FIND(struct event, end, EVENT, end_handle);
  if (!start->timed || !end->timed || !start->mark.stream || !end->mark.stream || start->object.context != end->object.context) {
    return refuse(CUDA_ERROR_INVALID_HANDLE, "both events must be timed, recorded, and of one context");
  }
  if (!is_reached(start->mark) || !is_reached(end->mark)) return CUDA_ERROR_NOT_READY;
  *milliseconds = (end->mark.clock - start->mark.clock) * 1e3;
  return CUDA_SUCCESS;
}
