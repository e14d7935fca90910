// Draws a font's glyphs at several sizes with stb_truetype. Arguments: rounds, font file.

#define STB_TRUETYPE_IMPLEMENTATION
#include <stb/stb_truetype.h>
#include <stdio.h>

#include "picture.h"

int main(int count, char** arguments) {
  static unsigned char bytes[1 << 21];
  stbtt_fontinfo font;
  FILE* file = count == 3 ? fopen(arguments[2], "rb") : NULL;
  if (!file || !fread(bytes, 1, sizeof bytes, file) || !stbtt_InitFont(&font, bytes, 0)) return 1;

  for (int round = atoi(arguments[1]); round > 0; --round) {
    for (int pixels = 10; pixels < 60; pixels += 10) {
      float scale = stbtt_ScaleForPixelHeight(&font, pixels);
      uint32_t sum = 0;
      for (int letter = '!'; letter < 0x180; ++letter) {
        int width, height;
        unsigned char* glyph =
            stbtt_GetCodepointBitmap(&font, scale, scale, letter, &width, &height, NULL, NULL);
        if (glyph) sum += checksum(glyph, width * height);
        sum += stbtt_GetCodepointKernAdvance(&font, 'T', letter);
        free(glyph);
      }
      printf("%d %08x\n", pixels, sum);
    }
  }
  return 0;
}
