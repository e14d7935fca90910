// Encodes a picture as JPEG and as PNG with the stb libraries, and decodes both again.
// Arguments: rounds, and perhaps a picture of its own, which gets lower qualities.

#define STB_IMAGE_IMPLEMENTATION
#define STB_IMAGE_WRITE_IMPLEMENTATION
#define STBI_NO_SIMD
#define STBI_NO_THREAD_LOCALS
#include <stb/stb_image.h>
#include <stb/stb_image_write.h>

#include "picture.h"

struct File {
  unsigned char bytes[2 * kWidth * kHeight * kChannels];
  int size;
};

static void append(void* context, void* data, int size) {
  struct File* file = context;
  memcpy(file->bytes + file->size, data, size);
  file->size += size;
}

static void decode(struct File* file) {
  int width, height, channels;
  unsigned char* pixels =
      stbi_load_from_memory(file->bytes, file->size, &width, &height, &channels, kChannels);
  if (!pixels) abort();
  printf("%d bytes, %08x\n", file->size, checksum(pixels, width * height * kChannels));
  free(pixels);
  file->size = 0;
}

int main(int count, char** arguments) {
  static struct File file;
  for (int round = count > 1 ? atoi(arguments[1]) : 1; round > 0; --round) {
    unsigned char* picture = count > 2 ? readPicture(arguments[2]) : drawPicture(round);
    for (int quality = count > 2 ? 32 : 75; quality <= 95; quality += 20) {
      stbi_write_jpg_to_func(append, &file, kWidth, kHeight, kChannels, picture, quality);
      decode(&file);
    }
    stbi_write_png_to_func(append, &file, kWidth, kHeight, kChannels, picture, 0);
    decode(&file);
    free(picture);
  }
  return 0;
}
