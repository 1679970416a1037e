/*
 * Preloaded before ibsim's library. ibsim has no vendor, baseboard or congestion agents, so this writes each such
 * request to $VENDOR_LOG, and turns what comes back into a successful reply: the request, with a pattern where
 * it had zeros.
 */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { FIRST_SIM_FD = 1024, MAD = 256, STATUS = 4, LENGTH = 16, ADDRESS = 20, KEPT = 256 };

static uint8_t requests[KEPT][MAD];
static size_t header, count;

static int is_ours(const uint8_t *mad) {
  return mad[1] == 0x05 || mad[1] == 0x09 || mad[1] == 0x0a || mad[1] == 0x21 || (mad[16] == 0xff && mad[17] == 0x10);
}

ssize_t write(int fd, const void *buffer, size_t size) {
  ssize_t (*next)(int, const void *, size_t) = dlsym(RTLD_NEXT, "write");
  const uint8_t *packet = buffer;
  if (fd >= FIRST_SIM_FD && size > MAD && is_ours(packet + size - MAD)) {
    header = size - MAD;
    const uint8_t *mad = memcpy(requests[count++ % KEPT], packet + header, MAD);
    FILE *log = fopen(getenv("VENDOR_LOG"), "a");
    /* QP, Q_Key, LID and SL; then the MAD, less its transaction id. */
    for (int i = ADDRESS; i < ADDRESS + 11; i++) fprintf(log, "%02x", packet[i]);
    for (int i = 0; i < MAD; i++) fprintf(log, i % 8 ? "%02x" : " %02x", i >= 8 && i < 16 ? 0 : mad[i]);
    fputc('\n', log);
    fclose(log);
  }
  return next(fd, buffer, size);
}

ssize_t read(int fd, void *buffer, size_t size) {
  ssize_t (*next)(int, void *, size_t) = dlsym(RTLD_NEXT, "read");
  ssize_t got = next(fd, buffer, size);
  uint8_t *packet = buffer, *mad = packet + header;
  if (fd < FIRST_SIM_FD || !header || got < (ssize_t)header + 24 || !is_ours(mad)) return got;
  for (int k = 0; k < KEPT; k++) {
    if (requests[k][1] != mad[1] || memcmp(requests[k] + 12, mad + 12, 4)) continue;
    memcpy(mad + 16, requests[k] + 16, MAD - 16);
    for (int i = mad[1] == 0x05 ? 73 : 32; i < MAD; i++) if (!mad[i]) mad[i] = 'a' + i % 26;
    mad[3] = 0x81;
    mad[4] = mad[5] = 0;
    *(uint32_t *)(packet + STATUS) = 0;
    return *(uint32_t *)(packet + LENGTH) = header + MAD;
  }
  return got;
}
