// A stand-in for WASAPI with one output, since Wine has no loopback. As on Windows, that gives nothing while nothing
// plays. What it gives counts its frames; each tenth packet is marked silent; and after LOOPBACK_PACKETS it is unplugged.
#define CINTERFACE
#include <initguid.h>

#include <assert.h>
#include <audioclient.h>
#include <mmdeviceapi.h>
#include <stdlib.h>

enum { PACKET = 480, PACKET_MS = 10, CHANNELS = 2, BUFFER = 96000 };

static ULONGLONG started_at;
static unsigned given, queued;

static HRESULT succeed(void) { return S_OK; }
#define OK (void *)succeed
#define GIVE(name, object, ...) \
  static HRESULT name(void *self, ##__VA_ARGS__, void **result) { return *result = &object, S_OK; }
#define OBJECT(type, name, ...) static type name = {&(type##Vtbl){.AddRef = OK, .Release = OK, __VA_ARGS__}};

static HRESULT next_size(void *self, UINT32 *frames) {
  if (given == atoi(getenv("LOOPBACK_PACKETS"))) return AUDCLNT_E_DEVICE_INVALIDATED;
  *frames = queued && GetTickCount64() - started_at > (given + 1) * PACKET_MS ? PACKET : 0;
  return S_OK;
}

static HRESULT get_packet(void *self, float **data, UINT32 *frames, DWORD *flags, void *position, void *time) {
  static float samples[PACKET * CHANNELS];
  for (int index = 0; index < PACKET * CHANNELS; index++) samples[index] = (given * PACKET + index / CHANNELS) / 0x1p24f;
  *data = samples, *frames = PACKET, *flags = given % 10 == 9 ? AUDCLNT_BUFFERFLAGS_SILENT : 0;
  return S_OK;
}

static HRESULT release_packet(void *self, UINT32 frames) { return assert(frames == PACKET), given++, queued -= PACKET, S_OK; }
static HRESULT play(void *self, UINT32 frames, DWORD flags) { return assert(flags == AUDCLNT_BUFFERFLAGS_SILENT), queued += frames, S_OK; }
OBJECT(IAudioCaptureClient, capture, .GetNextPacketSize = (void *)next_size, .GetBuffer = (void *)get_packet, .ReleaseBuffer = (void *)release_packet)
OBJECT(IAudioRenderClient, render, .GetBuffer = OK, .ReleaseBuffer = (void *)play)

static DWORD stream_flags;

static HRESULT initialize(void *self, AUDCLNT_SHAREMODE mode, DWORD flags, REFERENCE_TIME length, REFERENCE_TIME period, const WAVEFORMATEX *format, void *session) {
  assert(mode == AUDCLNT_SHAREMODE_SHARED && flags & AUDCLNT_STREAMFLAGS_AUTOCONVERTPCM && format->nBlockAlign == CHANNELS * sizeof(float));
  stream_flags = flags;
  started_at = GetTickCount64();
  return S_OK;
}

static HRESULT get_service(void *self, REFIID kind, void **service) {
  BOOL captures = IsEqualIID(kind, &IID_IAudioCaptureClient);
  *service = captures ? (void *)&capture : &render;
  return captures == !!(stream_flags & AUDCLNT_STREAMFLAGS_LOOPBACK) ? S_OK : AUDCLNT_E_WRONG_ENDPOINT_TYPE;
}

static HRESULT get_size(void *self, UINT32 *frames) { return *frames = BUFFER, S_OK; }
static HRESULT get_queued(void *self, UINT32 *frames) { return *frames = queued, S_OK; }
OBJECT(IAudioClient, client, .Initialize = (void *)initialize, .Start = OK, .GetService = (void *)get_service, .GetBufferSize = (void *)get_size,
       .GetCurrentPadding = (void *)get_queued)
OBJECT(IPropertyStore, properties, .GetValue = OK)

GIVE(activate, client, REFIID kind, DWORD where, void *settings)
GIVE(open_properties, properties, DWORD access)
OBJECT(IMMDevice, device, .Activate = (void *)activate, .OpenPropertyStore = (void *)open_properties)

static EDataFlow listed;
static HRESULT count(void *self, UINT *devices) { return *devices = listed == eRender, S_OK; }
GIVE(item, device, UINT index)
OBJECT(IMMDeviceCollection, collection, .GetCount = (void *)count, .Item = (void *)item)

static HRESULT list(void *self, EDataFlow flow, DWORD state, void **result) { return listed = flow, *result = &collection, S_OK; }
GIVE(get_default, device, EDataFlow flow, ERole role)
OBJECT(IMMDeviceEnumerator, enumerator, .EnumAudioEndpoints = (void *)list, .GetDefaultAudioEndpoint = (void *)get_default)

GIVE(create, enumerator, void *outer, REFIID kind)
OBJECT(IClassFactory, factory, .CreateInstance = (void *)create)

HRESULT WINAPI DllGetClassObject(REFCLSID which, REFIID kind, void **result) { return *result = &factory, S_OK; }
