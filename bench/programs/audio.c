// Encodes and decodes synthetic sound with Opus: filters, correlations and transforms.
// Arguments: rounds, and perhaps a seed, which gets other pitches and bit rates.

#include <math.h>
#include <opus.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

enum { kRate = 48000, kChannels = 2, kFrame = kRate / 50, kFrames = 16, kLargestPacket = 1500 };

static void synthesise(opus_int16* samples, int frame, uint32_t* seed, double pitch) {
  for (int i = 0; i < kFrame * kChannels; ++i) {
    const double phase = (frame * kFrame + i / kChannels) * (pitch + frame * 3) / kRate;
    *seed = *seed * 1664525 + 1013904223;
    samples[i] = (opus_int16)((phase - floor(phase)) * (i % 2 ? 9000 : 5000) + (*seed >> 23));
  }
}

static void roundTrip(int application, int bitRate, uint32_t seed) {
  int error = 0;
  OpusEncoder* encoder = opus_encoder_create(kRate, kChannels, application, &error);
  OpusDecoder* decoder = opus_decoder_create(kRate, kChannels, &error);
  if (!encoder || !decoder) abort();
  opus_encoder_ctl(encoder, OPUS_SET_BITRATE(bitRate));
  const double pitch = 110 + seed * 70 % 300;
  uint32_t sum = 0;
  for (int frame = 0; frame < kFrames; ++frame) {
    opus_int16 samples[kFrame * kChannels];
    unsigned char packet[kLargestPacket];
    synthesise(samples, frame, &seed, pitch);
    const int size = opus_encode(encoder, samples, kFrame, packet, kLargestPacket);
    if (size < 0 || opus_decode(decoder, packet, size, samples, kFrame, 0) != kFrame) abort();
    for (int i = 0; i < kFrame * kChannels; ++i) sum = sum * 31 + samples[i];
  }
  printf("%08x\n", sum);
  opus_encoder_destroy(encoder);
  opus_decoder_destroy(decoder);
}

int main(int count, char** arguments) {
  const int seed = count > 2 ? atoi(arguments[2]) : 0;
  for (int round = count > 1 ? atoi(arguments[1]) : 1; round > 0; --round) {
    roundTrip(OPUS_APPLICATION_VOIP, 20000 + 2000 * seed, round + seed);
    roundTrip(OPUS_APPLICATION_AUDIO, 96000 - 9000 * seed, round + seed);
  }
  return 0;
}
