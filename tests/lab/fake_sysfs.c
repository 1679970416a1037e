/*
 * Preloaded, gives a program made-up RDMA devices. Paths under /sys/class/infiniband* are looked up under
 * $FAKE_ROOT, and /dev/infiniband/umadN becomes a connection to the socket $FAKE_ROOT/umadN, on which each packet
 * follows its length. As with the kernel, a reply that does not fit the reader's buffer stays queued.
 * FAKE_NO_QP0 and FAKE_NEEDS_GRH make it refuse what the kernel refuses on a virtual function.
 */
#define _GNU_SOURCE
#include <dirent.h>
#include <dlfcn.h>
#include <errno.h>
#include <poll.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#define NEXT(name) ((__typeof__(&name))dlsym(RTLD_NEXT, #name))
enum { DESCRIPTORS = 1024, LENGTH_AT = 16, ENABLE_PKEY = 3, UNREGISTER_AGENT = 2 };
enum { REGISTER_AGENT = 1, AGENT_QP_AT = 20, QP_AT = 20, GRH_PRESENT_AT = 32 };

static struct { int is_umad; uint32_t agents, length; char *packet; } files[DESCRIPTORS];

static int is_umad(int fd) { return fd >= 0 && fd < DESCRIPTORS && files[fd].is_umad; }
static int starts(const char *text, const char *start) { return !strncmp(text, start, strlen(start)); }

static const char *moved(const char *path)
{
	static __thread char buffer[4096];
	if (!starts(path, "/sys/class/infiniband"))
		return path;
	snprintf(buffer, sizeof buffer, "%s%s", getenv("FAKE_ROOT"), path);
	return buffer;
}

int open(const char *path, int flags, ...)
{
	va_list rest;
	va_start(rest, flags);
	int mode = va_arg(rest, int);
	va_end(rest);
	if (!starts(path, "/dev/infiniband/umad"))
		return NEXT(open)(moved(path), flags, mode);

	struct sockaddr_un address = { .sun_family = AF_UNIX };
	snprintf(address.sun_path, sizeof address.sun_path, "%s%s", getenv("FAKE_ROOT"), strrchr(path, '/'));
	int fd = socket(AF_UNIX, SOCK_STREAM, 0);
	if (connect(fd, (void *)&address, sizeof address) < 0)
		return -1;
	files[fd].is_umad = 1;
	return fd;
}

/* Deno's own file calls come this way. */
int open64(const char *path, int flags, ...) __attribute__((alias("open")));

DIR *opendir(const char *path) { return NEXT(opendir)(moved(path)); }

/* dlsym would give the oldest realpath, which cannot allocate its result. */
char *realpath(const char *path, char *resolved)
{
	char *found = canonicalize_file_name(moved(path));
	return found && resolved ? strcpy(resolved, found) : found;
}

int scandir(const char *path, struct dirent ***names, int (*keep)(const struct dirent *),
	    int (*order)(const struct dirent **, const struct dirent **))
{
	return NEXT(scandir)(moved(path), names, keep, order);
}

int close(int fd)
{
	if (is_umad(fd))
		memset(&files[fd], 0, sizeof files[fd]);
	return NEXT(close)(fd);
}

int ioctl(int fd, unsigned long request, ...)
{
	va_list rest;
	va_start(rest, request);
	uint32_t *argument = va_arg(rest, uint32_t *);
	va_end(rest);
	if (!is_umad(fd))
		return NEXT(ioctl)(fd, request, argument);
	if (getenv("FAKE_NO_QP0") && (request & 0xff) == REGISTER_AGENT && ((uint8_t *)argument)[AGENT_QP_AT] == 0)
		return errno = strcmp(getenv("FAKE_NO_QP0"), "EINVAL") ? EPROTONOSUPPORT : EINVAL, -1;
	if ((request & 0xff) != ENABLE_PKEY && (request & 0xff) != UNREGISTER_AGENT)
		*argument = files[fd].agents++;
	return 0;
}

ssize_t write(int fd, const void *bytes, size_t count)
{
	uint32_t length = count;
	const uint8_t *header = bytes;
	if (is_umad(fd) && getenv("FAKE_NEEDS_GRH") && header[QP_AT + 3] != 0 && !header[GRH_PRESENT_AT])
		return errno = EINVAL, -1;
	if (is_umad(fd))
		send(fd, &length, sizeof length, 0);
	return NEXT(write)(fd, bytes, count);
}

int poll(struct pollfd *fds, nfds_t count, int timeout_ms)
{
	if (count == 1 && is_umad(fds->fd) && files[fds->fd].packet)
		return fds->revents = POLLIN, 1;
	return NEXT(poll)(fds, count, timeout_ms);
}

ssize_t read(int fd, void *bytes, size_t count)
{
	if (!is_umad(fd))
		return NEXT(read)(fd, bytes, count);
	uint32_t *length = &files[fd].length;
	if (!files[fd].packet) {
		if (recv(fd, length, sizeof *length, MSG_WAITALL) != sizeof *length)
			return errno = EIO, -1;
		recv(fd, files[fd].packet = malloc(*length), *length, MSG_WAITALL);
		memcpy(files[fd].packet + LENGTH_AT, length, sizeof *length);
	}
	memcpy(bytes, files[fd].packet, count < *length ? count : *length);
	if (count < *length)
		return errno = ENOSPC, -1;
	free(files[fd].packet);
	files[fd].packet = NULL;
	return *length;
}
