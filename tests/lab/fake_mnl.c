/*
 * Stands in for libmnl's sockets, and opens none. The reply to each request is the file COMMAND, or COMMAND-dump,
 * in the working folder; the request is appended to the file "requests". A socket that has joined a group
 * receives the file "event" over and over.
 */
#include <fcntl.h>
#include <libmnl/libmnl.h>
#include <rdma/rdma_netlink.h>
#include <stdio.h>
#include <stdlib.h>

struct mnl_socket {
	char file[32];
	unsigned sequence;
};

struct mnl_socket *mnl_socket_open(int bus) { return calloc(1, sizeof(struct mnl_socket)); }
int mnl_socket_get_fd(const struct mnl_socket *socket) { return open("/dev/null", O_RDONLY); }
int mnl_socket_bind(struct mnl_socket *socket, unsigned groups, pid_t pid) { return !sprintf(socket->file, "event"); }
int mnl_socket_setsockopt(const struct mnl_socket *socket, int type, void *value, socklen_t size) { return 0; }
unsigned mnl_socket_get_portid(const struct mnl_socket *socket) { return 0; }
int mnl_socket_close(struct mnl_socket *socket) { return 0; }

ssize_t mnl_socket_sendto(const struct mnl_socket *socket, const void *bytes, size_t size)
{
	const struct nlmsghdr *request = bytes;
	FILE *log = fopen("requests", "a");

	fwrite(bytes, 1, size, log);
	fclose(log);
	((struct mnl_socket *)socket)->sequence = request->nlmsg_seq;
	sprintf((char *)socket->file, "%d%s", RDMA_NL_GET_OP(request->nlmsg_type),
		request->nlmsg_flags & NLM_F_DUMP ? "-dump" : "");
	return size;
}

ssize_t mnl_socket_recvfrom(const struct mnl_socket *socket, void *bytes, size_t size)
{
	FILE *file = fopen(socket->file, "r");

	if (!file)
		return -1;
	size = fread(bytes, 1, size, file);
	fclose(file);
	for (struct nlmsghdr *message = bytes; (char *)message < (char *)bytes + size; message = (void *)message + message->nlmsg_len)
		message->nlmsg_seq = socket->sequence;
	return size;
}
