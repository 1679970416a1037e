/*
 * Preloaded before ibsim's library, it gives every node a performance agent with all attributes, which ibsim
 * lacks. Counts depend only on the LID, the attribute and the port, so the C tools and ours see the same bytes.
 *
 *   AGENT_MASK, AGENT_MASK2   the capability masks
 *   AGENT_FEC                 if set, ports have PortInfoExtended, with this active FEC mode
 *   AGENT_STUCK               if set, the 64-bit error counters stay at 0, as those of ConnectX-7 adapters do
 *   AGENT_SETS                a file that gets a line for each Set; none changes a count
 */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { HEADER = 64, PACKET = HEADER + 256, DATA = 64, PERFORMANCE = 4, SUBNET = 1 };
enum { COUNTERS = 0x12, COUNTERS_EXTENDED = 0x1d, WIDE_ERRORS = 72 };
enum { CLASS_PORT_INFO = 1, NODE_DESCRIPTION = 0x10, PORT_INFO = 0x15, EXTENDED_SPEEDS = 0x1f, PORT_INFO_EXTENDED = 0x33 };

static int is_umad(int fd) { return fd >= 1024 && fd < 2048; }
static long setting(const char *name) { return getenv(name) ? strtol(getenv(name), NULL, 0) : 0; }

/* The request goes to ibsim as one that it knows, with what was really asked kept in the modifier. */
ssize_t write(int fd, const void *buf, size_t count)
{
	ssize_t (*next)(int, const void *, size_t) = dlsym(RTLD_NEXT, "write");
	uint8_t packet[PACKET], *mad = packet + HEADER;

	if (!is_umad(fd) || count != PACKET)
		return next(fd, buf, count);
	memcpy(packet, buf, PACKET);
	if (mad[1] == PERFORMANCE && mad[3] == 2 && getenv("AGENT_SETS")) {
		FILE *log = fopen(getenv("AGENT_SETS"), "a");
		fprintf(log, "lid %d attribute %02x ", packet[28] << 8 | packet[29], mad[17]);
		for (int i = 0; i < 20; i++)
			fprintf(log, "%02x%s", mad[DATA + i], i == 19 ? "\n" : "");
		fclose(log);
	}
	if (mad[1] == PERFORMANCE) {
		memcpy(mad + 20, (uint8_t[]){ mad[17], mad[DATA + 1], packet[28], packet[29] }, 4);
		mad[3] = 1;
		mad[17] = CLASS_PORT_INFO;
	} else if (mad[1] == SUBNET && mad[17] == PORT_INFO_EXTENDED) {
		mad[20] = mad[17];
		mad[17] = NODE_DESCRIPTION;
	}
	return next(fd, packet, count);
}

/* Port 1 has something in every byte, port 2 in a few, port 3 in none, and so on round. */
static void fill(uint8_t *data, unsigned lid, uint8_t port, uint8_t attribute)
{
	unsigned seed = (lid * 256 + port) * 2654435761u + attribute;

	for (int i = 0; i < 192; i++) {
		int is_used = port % 3 == 1 || (port % 3 == 2 && rand_r(&seed) % 8 == 0) || (port == 255 && lid % 2);
		/* The C tool's buffer has no room for these counts if they are long. */
		data[i] = is_used && (attribute != EXTENDED_SPEEDS || i % 4 == 3) ? rand_r(&seed) : 0;
	}
	data[1] = port;
}

/* No 64-bit counter is absurd, even in a sum, and none is lower than its namesake in PortCounters. */
static void agree_with_counters(uint8_t *data, unsigned lid, uint8_t port)
{
	/* The offset, length and mask of each in PortCounters, in the order of PortCountersExtended. */
	static const uint8_t narrow[][3] = { { 4, 2, 255 }, { 6, 1, 255 }, { 7, 1, 255 }, { 8, 2, 255 }, { 10, 2, 255 },
		{ 12, 2, 255 }, { 14, 2, 255 }, { 16, 1, 255 }, { 17, 1, 255 }, { 19, 1, 0xf0 }, { 19, 1, 0x0f },
		{ 22, 2, 255 }, { 40, 4, 255 }, { 20, 2, 255 } };
	uint8_t counters[192];

	fill(counters, lid, port, COUNTERS);
	for (int at = 8; at < 184; at += 8)
		data[at] &= 0x0f;
	for (int i = 0; i < 14; i++)
		for (int byte = 0; byte < narrow[i][1]; byte++)
			if (counters[narrow[i][0] + byte] & narrow[i][2])
				data[WIDE_ERRORS + 8 * i + 3] |= 1;
}

static void answer(uint8_t *mad)
{
	uint8_t *data = mad + DATA, attribute = mad[17] = mad[20], port = mad[21];
	unsigned lid = mad[22] << 8 | mad[23];

	memset(mad + 20, 0, 4);
	if (attribute == CLASS_PORT_INFO) {
		uint32_t mask = setting("AGENT_MASK"), mask2 = setting("AGENT_MASK2") << 5;
		memcpy(data + 2, (uint8_t[]){ mask >> 8, mask, mask2 >> 24, mask2 >> 16, mask2 >> 8, mask2 }, 6);
		return;
	}
	fill(data, lid, port, attribute);
	if (attribute != COUNTERS_EXTENDED)
		return;
	agree_with_counters(data, lid, port);
	if (getenv("AGENT_STUCK"))
		memset(data + WIDE_ERRORS, 0, 192 - WIDE_ERRORS);
}

ssize_t read(int fd, void *buf, size_t count)
{
	ssize_t (*next)(int, void *, size_t) = dlsym(RTLD_NEXT, "read");
	ssize_t length = next(fd, buf, count);
	uint8_t *mad = (uint8_t *)buf + HEADER;

	if (!is_umad(fd) || length != PACKET || !(mad[3] & 0x80))
		return length;
	if (mad[1] == PERFORMANCE) {
		answer(mad);
	} else if (mad[1] == SUBNET && mad[20] == PORT_INFO_EXTENDED) {
		mad[17] = mad[20];
		mad[20] = 0;
		memcpy(mad + DATA, (uint8_t[]){ 0, 0, 0, 1, 0, setting("AGENT_FEC") }, 6);
	} else if (mad[1] == SUBNET && mad[17] == PORT_INFO && getenv("AGENT_FEC")) {
		mad[DATA + 22] |= 0x80;
		mad[DATA + 61] |= 0x02;
	}
	return length;
}
