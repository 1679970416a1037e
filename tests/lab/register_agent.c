/*
 * Preloaded before ibsim's library, and before wire.c. It answers Mellanox's GeneralInfo, registers and ARInfo,
 * which ibsim lacks, from images of their bytes. It shares no layout with ibtool.
 *
 *   REGISTER_IMAGES  a file of lines `LID ID INDEX PAGE BYTES`. The id and the bytes are in hex; a LID or an index
 *                    of -1 stands for any, and the last line that fits counts. The id is a register's, or 17, ff17
 *                    or ff20 for those attributes
 *   REGISTER_US      how long a node takes over each register (default 0)
 *   REGISTER_LOG     a file that gets the LID and the bytes of each register request
 *   REGISTER_STATS   a file that gets, at exit, the count of registers and the most that one node had at once
 */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <poll.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum { HEADER = 64, MAD = 256, PACKET = HEADER + MAD, IMAGES = 1024, SLOTS = 1024, LIDS = 1 << 16, ANY = -1 };
enum { VENDOR = 0x0a, GET = 1, RESPONSE = 0x81, DIRECTED = 0x81, BLOCK = 220, REGISTER_AT = 36 };
enum { GENERAL_INFO = 0x17, ACCESS_REGISTER = 0x51, SMP_GENERAL_INFO = 0xff17, AR_INFO = 0xff20 };
enum { PMLP = 0x5002, PPCNT = 0x5008, PLIB = 0x500a, PDDR = 0x5031, PPHCR = 0x503e, MFSM = 0x9003, MTMP = 0x900a };
enum { BAD_METHOD = 0x0c, NO_SUCH_REGISTER = 0x14, BAD_PARAMETER = 0x1c };

static struct image { int lid, id, index, page; uint8_t bytes[2 * BLOCK]; } images[IMAGES];
/* They are delivered in the order of their requests. */
static struct reply { int64_t due; int lid, is_register; uint8_t packet[PACKET]; } replies[SLOTS];
static unsigned first, last;
static int image_count, in_flight[LIDS], peak;
static long registers, register_us;
static ssize_t (*next_read)(int, void *, size_t), (*next_write)(int, const void *, size_t);
static int (*next_poll)(struct pollfd *, nfds_t, int);

static int is_umad(int fd) { return fd >= 1024 && fd < 2048; }

static int64_t now(void)
{
	struct timespec t;
	clock_gettime(CLOCK_MONOTONIC, &t);
	return t.tv_sec * 1000000LL + t.tv_nsec / 1000;
}

static void init(void)
{
	char line[1024], digits[1024];

	if (next_poll)
		return;
	next_read = dlsym(RTLD_NEXT, "read");
	next_write = dlsym(RTLD_NEXT, "write");
	next_poll = dlsym(RTLD_NEXT, "poll");
	register_us = getenv("REGISTER_US") ? atol(getenv("REGISTER_US")) : 0;
	FILE *file = fopen(getenv("REGISTER_IMAGES"), "r");
	while (image_count < IMAGES && fgets(line, sizeof line, file)) {
		struct image *image = &images[image_count];
		if (sscanf(line, "%d %x %d %d %880s", &image->lid, &image->id, &image->index, &image->page, digits) != 5)
			continue;
		for (size_t i = 0; i < strlen(digits) / 2; i++)
			sscanf(digits + 2 * i, "%2hhx", &image->bytes[i]);
		image_count++;
	}
	fclose(file);
}

__attribute__((destructor)) static void report(void)
{
	FILE *file = last && getenv("REGISTER_STATS") ? fopen(getenv("REGISTER_STATS"), "w") : NULL;
	if (!file)
		return;
	fprintf(file, "registers=%ld peak=%d\n", registers, peak);
	fclose(file);
}

/* Copies the image that fits, and returns the status of the reply. */
static int fill(uint8_t *to, int offset, int size, int lid, int id, int index, int page)
{
	int status = NO_SUCH_REGISTER;

	for (struct image *image = images + image_count; image-- > images;) {
		if (image->id != id || (image->lid != ANY && image->lid != lid))
			continue;
		status = BAD_PARAMETER;
		if ((image->index == ANY || image->index == index) && image->page == page)
			return memcpy(to, image->bytes + offset, size), 0;
	}
	return status;
}

static int fill_register(uint8_t *mad, int lid)
{
	uint8_t *reg = mad + REGISTER_AT;
	int id = mad[22] << 8 | mad[23], block = mad[33] & 1, index = 0, page = 0;

	if (id == PMLP || id == PPCNT || id == PLIB || id == PDDR || id == PPHCR)
		index = reg[1];
	if (id == MFSM)
		index = reg[0];
	if (id == MTMP)
		index = reg[3];
	if (id == PDDR)
		page = reg[7];
	if (id == PPCNT)
		page = reg[3] & 0x3f;
	return fill(reg, block * BLOCK, BLOCK, lid, id, index, page);
}

static void log_request(const uint8_t *mad, int lid)
{
	FILE *log = getenv("REGISTER_LOG") ? fopen(getenv("REGISTER_LOG"), "a") : NULL;
	if (!log)
		return;
	fprintf(log, "%d ", lid);
	/* Less its transaction id. */
	for (int i = 0; i < MAD; i++)
		fprintf(log, "%02x", i >= 8 && i < 16 ? 0 : mad[i]);
	fputc('\n', log);
	fclose(log);
}

/* Turns a request into its reply, and returns the status; or -1 for one that is ibsim's. */
static int answer(struct reply *reply)
{
	uint8_t *mad = reply->packet + HEADER;
	int attribute = mad[16] << 8 | mad[17];

	reply->is_register = mad[1] == VENDOR && attribute == ACCESS_REGISTER;
	if (reply->is_register) {
		log_request(mad, reply->lid);
		return mad[3] == GET ? fill_register(mad, reply->lid) : BAD_METHOD;
	}
	if (mad[1] == VENDOR)
		return attribute == GENERAL_INFO ? fill(mad + 32, 0, 224, reply->lid, attribute, 0, 0) : BAD_METHOD;
	if ((mad[1] & 0x7f) == 1 && (attribute == SMP_GENERAL_INFO || attribute == AR_INFO))
		return fill(mad + 64, 0, 64, ANY, attribute, mad[23], 0);
	return -1;
}

ssize_t write(int fd, const void *buf, size_t count)
{
	init();
	if (!is_umad(fd) || count != PACKET)
		return next_write(fd, buf, count);
	struct reply *reply = &replies[last % SLOTS];
	uint8_t *mad = reply->packet + HEADER;
	memcpy(reply->packet, buf, PACKET);
	reply->lid = reply->packet[28] << 8 | reply->packet[29];
	int status = answer(reply);
	if (status < 0)
		return next_write(fd, buf, count);
	mad[3] = RESPONSE;
	mad[4] = mad[1] == DIRECTED ? 0x80 : 0;
	mad[5] = status;
	((uint32_t *)reply->packet)[1] = 0;
	((uint32_t *)reply->packet)[4] = PACKET;
	reply->due = now() + (reply->is_register ? register_us : 0);
	registers += reply->is_register;
	in_flight[reply->lid] += reply->is_register;
	peak = in_flight[reply->lid] > peak ? in_flight[reply->lid] : peak;
	last++;
	return count;
}

static int is_due(void) { return first != last && replies[first % SLOTS].due <= now(); }

int poll(struct pollfd *fds, nfds_t count, int timeout_ms)
{
	init();
	if (count != 1 || !is_umad(fds->fd) || first == last)
		return next_poll(fds, count, timeout_ms);
	for (int64_t deadline = timeout_ms < 0 ? INT64_MAX : now() + timeout_ms * 1000LL; !is_due(); usleep(50)) {
		int ready = next_poll(fds, count, 0);
		if (ready || now() >= deadline)
			return ready;
	}
	return fds->revents = POLLIN, 1;
}

ssize_t read(int fd, void *buf, size_t count)
{
	init();
	if (!is_umad(fd) || !is_due())
		return next_read(fd, buf, count);
	struct reply *reply = &replies[first++ % SLOTS];
	size_t length = count < PACKET ? count : PACKET;
	in_flight[reply->lid] -= reply->is_register;
	memcpy(buf, reply->packet, length);
	return length;
}
