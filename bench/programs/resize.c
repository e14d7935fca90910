// Scales a picture up and down with stb_image_resize: floating-point filters.
// Arguments: rounds, and perhaps a picture of its own, which gets other sizes and filters.

#define STB_IMAGE_RESIZE_IMPLEMENTATION
#include <stb/stb_image_resize.h>
#include <stdio.h>

#include "picture.h"

static void scale(const unsigned char* picture, int width, int height, stbir_filter filter,
                  stbir_colorspace space) {
  unsigned char* scaled = malloc(width * height * kChannels);
  if (!stbir_resize_uint8_generic(picture, kWidth, kHeight, 0, scaled, width, height, 0, kChannels,
                                  STBIR_ALPHA_CHANNEL_NONE, 0, STBIR_EDGE_REFLECT, filter, space,
                                  NULL)) {
    abort();
  }
  printf("%08x\n", checksum(scaled, width * height * kChannels));
  free(scaled);
}

static void scaleOtherwise(unsigned char* picture) {
  scale(picture, 64, 48, STBIR_FILTER_BOX, STBIR_COLORSPACE_SRGB);
  scale(picture, 150, 100, STBIR_FILTER_CATMULLROM, STBIR_COLORSPACE_LINEAR);
  scale(picture, 512, 200, STBIR_FILTER_MITCHELL, STBIR_COLORSPACE_LINEAR);
  scale(picture, 270, 270, STBIR_FILTER_TRIANGLE, STBIR_COLORSPACE_SRGB);
  free(picture);
}

int main(int count, char** arguments) {
  for (int round = count > 1 ? atoi(arguments[1]) : 1; round > 0; --round) {
    if (count > 2) {
      scaleOtherwise(readPicture(arguments[2]));
      continue;
    }
    unsigned char* picture = drawPicture(round);
    scale(picture, 400, 300, STBIR_FILTER_CATMULLROM, STBIR_COLORSPACE_SRGB);
    scale(picture, 320, 96, STBIR_FILTER_TRIANGLE, STBIR_COLORSPACE_LINEAR);
    scale(picture, 192, 144, STBIR_FILTER_MITCHELL, STBIR_COLORSPACE_SRGB);
    scale(picture, 128, 288, STBIR_FILTER_CUBICBSPLINE, STBIR_COLORSPACE_LINEAR);
    free(picture);
  }
  return 0;
}
