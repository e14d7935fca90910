// A synthetic RGB picture with gradients, edges and noise, and a checksum for results.
#pragma once

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

enum { kWidth = 256, kHeight = 192, kChannels = 3 };

static unsigned char* drawPicture(uint32_t seed) {
  unsigned char* pixels = malloc(kWidth * kHeight * kChannels);
  unsigned char* next = pixels;
  for (int y = 0; y < kHeight; ++y) {
    for (int x = 0; x < kWidth; ++x) {
      seed = seed * 1664525 + 1013904223;
      *next++ = x + (seed >> 30);
      *next++ = (x / 24 + y / 16) % 2 ? 200 : y;
      *next++ = (x * x + y * y) / 128;
    }
  }
  return pixels;
}

// The file holds bare pixels, for a picture of the same size.
static unsigned char* readPicture(const char* path) {
  unsigned char* pixels = malloc(kWidth * kHeight * kChannels);
  FILE* file = fopen(path, "rb");
  if (!file || fread(pixels, kWidth * kChannels, kHeight, file) != kHeight) abort();
  fclose(file);
  return pixels;
}

static uint32_t checksum(const unsigned char* bytes, int size) {
  uint32_t sum = 0;
  for (int i = 0; i < size; ++i) sum = sum * 31 + bytes[i];
  return sum;
}
