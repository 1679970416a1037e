/*
 * Preloaded into Debian's rdma, so that it opens no socket. The reply to each request is the file COMMAND, or
 * COMMAND-dump, in the working folder; the request is appended to the file "requests".
 */
#include <libmnl/libmnl.h>
#include <rdma/rdma_netlink.h>
#include <stdio.h>

static char reply[32];

struct mnl_socket *mnl_socket_open(int bus) { return (struct mnl_socket *)reply; }
int mnl_socket_bind(struct mnl_socket *socket, unsigned groups, pid_t pid) { return 0; }
int mnl_socket_setsockopt(const struct mnl_socket *socket, int type, void *value, socklen_t size) { return 0; }
unsigned mnl_socket_get_portid(const struct mnl_socket *socket) { return 0; }
int mnl_socket_close(struct mnl_socket *socket) { return 0; }

ssize_t mnl_socket_sendto(const struct mnl_socket *socket, const void *bytes, size_t size)
{
	const struct nlmsghdr *request = bytes;
	FILE *log = fopen("requests", "a");

	fwrite(bytes, 1, size, log);
	fclose(log);
	sprintf(reply, "%d%s", RDMA_NL_GET_OP(request->nlmsg_type), request->nlmsg_flags & NLM_F_DUMP ? "-dump" : "");
	return size;
}

ssize_t mnl_socket_recvfrom(const struct mnl_socket *socket, void *bytes, size_t size)
{
	FILE *file = fopen(reply, "r");

	if (!file)
		return -1;
	size = fread(bytes, 1, size, file);
	fclose(file);
	return size;
}
