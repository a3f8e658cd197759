// The part of OpenGL that the shim uses, so that it builds without GL's headers.
#pragma once
#include <stddef.h>
#include <stdint.h>

#define GL_CALLS(X)                                                                         \
  X(const char *, GetString, unsigned)                                                      \
  X(const char *, GetStringi, unsigned, unsigned)                                           \
  X(unsigned, GetError, void)                                                               \
  X(void, Flush, void)                                                                      \
  X(void, GetIntegerv, unsigned, int *)                                                     \
  X(void, GetFloatv, unsigned, float *)                                                     \
  X(unsigned char, IsEnabled, unsigned)                                                     \
  X(void, Enable, unsigned)                                                                 \
  X(void, Disable, unsigned)                                                                \
  X(void, PixelStorei, unsigned, int)                                                       \
  X(void, PixelTransferf, unsigned, float)                                                  \
  X(void, ReadBuffer, unsigned)                                                             \
  X(void, ReadPixels, int, int, int, int, unsigned, unsigned, void *)                       \
  X(void, GenBuffers, int, unsigned *)                                                      \
  X(void, DeleteBuffers, int, const unsigned *)                                             \
  X(void, BindBuffer, unsigned, unsigned)                                                   \
  X(void, BufferData, unsigned, ptrdiff_t, const void *, unsigned)                          \
  X(void *, MapBufferRange, unsigned, ptrdiff_t, ptrdiff_t, unsigned)                       \
  X(unsigned char, UnmapBuffer, unsigned)                                                   \
  X(void, GetBufferParameteriv, unsigned, unsigned, int *)                                  \
  X(void, CopyBufferSubData, unsigned, unsigned, ptrdiff_t, ptrdiff_t, ptrdiff_t)           \
  X(void, GetUnsignedBytei_vEXT, unsigned, unsigned, unsigned char *)                       \
  X(void, CreateMemoryObjectsEXT, int, unsigned *)                                          \
  X(void, DeleteMemoryObjectsEXT, int, const unsigned *)                                    \
  X(void, ImportMemoryFdEXT, unsigned, uint64_t, unsigned, int)                             \
  X(void, ImportMemoryWin32HandleEXT, unsigned, uint64_t, unsigned, void *)                 \
  X(void, BufferStorageMemEXT, unsigned, ptrdiff_t, unsigned, uint64_t)                     \
  X(void *, FenceSync, unsigned, unsigned)                                                  \
  X(void, WaitSync, void *, unsigned, uint64_t)                                             \
  X(unsigned, ClientWaitSync, void *, unsigned, uint64_t)                                   \
  X(void, DeleteSync, void *)                                                               \
  X(void, GenFramebuffers, int, unsigned *)                                                 \
  X(void, DeleteFramebuffers, int, const unsigned *)                                        \
  X(void, BindFramebuffer, unsigned, unsigned)                                              \
  X(void, FramebufferTexture2D, unsigned, unsigned, unsigned, unsigned, int)                \
  X(unsigned, CheckFramebufferStatus, unsigned)                                             \
  X(void, GetFramebufferAttachmentParameteriv, unsigned, unsigned, unsigned, int *)         \
  X(unsigned char, IsFramebuffer, unsigned)                                                 \
  X(void, BlitFramebuffer, int, int, int, int, int, int, int, int, unsigned, unsigned)      \
  X(void, FramebufferRenderbuffer, unsigned, unsigned, unsigned, unsigned)                  \
  X(unsigned char, IsRenderbuffer, unsigned)                                                \
  X(void, GenRenderbuffers, int, unsigned *)                                                \
  X(void, DeleteRenderbuffers, int, const unsigned *)                                       \
  X(void, BindRenderbuffer, unsigned, unsigned)                                             \
  X(void, RenderbufferStorage, unsigned, unsigned, int, int)                                \
  X(void, GetRenderbufferParameteriv, unsigned, unsigned, int *)                            \
  X(void, GetTextureLevelParameteriv, unsigned, int, unsigned, int *)                       \
  X(unsigned char, IsTexture, unsigned)                                                     \
  X(void, BindTexture, unsigned, unsigned)                                                  \
  X(void, GetTexLevelParameteriv, unsigned, int, unsigned, int *)

struct gl {
#define MEMBER(result, name, ...) result (*name)(__VA_ARGS__);
  GL_CALLS(MEMBER)
#undef MEMBER
};

enum {
  GL_NONE = 0,
  GL_VENDOR = 0x1f00,
  GL_VERSION = 0x1f02,
  GL_EXTENSIONS = 0x1f03,
  GL_NUM_EXTENSIONS = 0x821d,
  GL_CONTEXT_FLAGS = 0x821e,
  GL_CONTEXT_FLAG_FORWARD_COMPATIBLE_BIT = 1,
  GL_CONTEXT_PROFILE_MASK = 0x9126,
  GL_CONTEXT_CORE_PROFILE_BIT = 1,

  GL_FRAMEBUFFER = 0x8d40,
  GL_DRAW_FRAMEBUFFER = 0x8ca9,
  GL_READ_FRAMEBUFFER = 0x8ca8,
  GL_READ_FRAMEBUFFER_BINDING = 0x8caa,
  GL_DRAW_FRAMEBUFFER_BINDING = 0x8ca6,
  GL_FRAMEBUFFER_COMPLETE = 0x8cd5,
  GL_FRAMEBUFFER_ATTACHMENT_OBJECT_TYPE = 0x8cd0,
  GL_FRAMEBUFFER_ATTACHMENT_OBJECT_NAME = 0x8cd1,
  GL_FRAMEBUFFER_ATTACHMENT_TEXTURE_LEVEL = 0x8cd2,
  GL_FRAMEBUFFER_ATTACHMENT_TEXTURE_CUBE_MAP_FACE = 0x8cd3,
  GL_FRAMEBUFFER_ATTACHMENT_TEXTURE_LAYER = 0x8cd4,
  GL_FRAMEBUFFER_ATTACHMENT_COMPONENT_TYPE = 0x8211,
  /** Green, blue and alpha follow it, as they do GL_RED_BITS. */
  GL_FRAMEBUFFER_ATTACHMENT_RED_SIZE = 0x8212,
  GL_FRAMEBUFFER_SRGB = 0x8db9,
  GL_COLOR_ATTACHMENT0 = 0x8ce0,
  GL_READ_BUFFER = 0xc02,
  GL_DOUBLEBUFFER = 0xc32,
  GL_FRONT_LEFT = 0x400,
  GL_BACK_LEFT = 0x402,
  GL_FRONT = 0x404,
  GL_BACK = 0x405,
  GL_RED_BITS = 0xd52,
  GL_SAMPLES = 0x80a9,
  GL_SCISSOR_TEST = 0xc11,
  GL_RASTERIZER_DISCARD = 0x8c89,
  GL_COLOR_BUFFER_BIT = 0x4000,
  GL_NEAREST = 0x2600,

  GL_RENDERBUFFER = 0x8d41,
  GL_RENDERBUFFER_BINDING = 0x8ca7,
  GL_RENDERBUFFER_WIDTH = 0x8d42,
  GL_RENDERBUFFER_HEIGHT = 0x8d43,
  GL_RENDERBUFFER_INTERNAL_FORMAT = 0x8d44,

  GL_PIXEL_PACK_BUFFER = 0x88eb,
  GL_PIXEL_PACK_BUFFER_BINDING = 0x88ed,
  GL_STREAM_READ = 0x88e1,
  GL_BUFFER_SIZE = 0x8764,
  GL_HANDLE_TYPE_OPAQUE_FD_EXT = 0x9586,
  GL_HANDLE_TYPE_OPAQUE_WIN32_EXT = 0x9587,
  GL_DEVICE_UUID_EXT = 0x9597,
  GL_MAP_READ_BIT = 1,
  GL_PACK_ROW_LENGTH = 0xd02,
  GL_PACK_SKIP_ROWS = 0xd03,
  GL_PACK_SKIP_PIXELS = 0xd04,
  GL_PACK_ALIGNMENT = 0xd05,
  GL_MAP_COLOR = 0xd10,
  GL_RED_SCALE = 0xd14,
  GL_RED_BIAS = 0xd15,
  GL_GREEN_SCALE = 0xd18,
  GL_GREEN_BIAS = 0xd19,
  GL_BLUE_SCALE = 0xd1a,
  GL_BLUE_BIAS = 0xd1b,
  GL_ALPHA_SCALE = 0xd1c,
  GL_ALPHA_BIAS = 0xd1d,
  GL_SYNC_GPU_COMMANDS_COMPLETE = 0x9117,
  GL_SYNC_FLUSH_COMMANDS_BIT = 1,
  GL_TIMEOUT_EXPIRED = 0x911b,

  GL_TEXTURE_2D = 0xde1,
  GL_TEXTURE_BINDING_2D = 0x8069,
  GL_TEXTURE_2D_MULTISAMPLE = 0x9100,
  GL_TEXTURE_BINDING_2D_MULTISAMPLE = 0x9104,
  GL_TEXTURE_WIDTH = 0x1000,
  GL_TEXTURE_HEIGHT = 0x1001,
  GL_TEXTURE_INTERNAL_FORMAT = 0x1003,
  GL_UNSIGNED_BYTE = 0x1401,
  GL_INT = 0x1404,
  GL_UNSIGNED_INT = 0x1405,
  GL_FLOAT = 0x1406,
  GL_UNSIGNED_NORMALIZED = 0x8c17,
  GL_RGB = 0x1907,
  GL_RGBA = 0x1908,
  GL_RGB8 = 0x8051,
  GL_RGBA8 = 0x8058,
  GL_SRGB8_ALPHA8 = 0x8c43,
};

#define GL_TIMEOUT_IGNORED UINT64_MAX
