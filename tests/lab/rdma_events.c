/*
 * rdma_events TYPE COUNT: in the guest, as root, multicasts COUNT events of one type to the RDMA monitors, laid
 * out as the kernel does. Soft-RoCE on Linux 6.12 cannot produce every type, nor any of them quickly.
 */
#include <libmnl/libmnl.h>
#include <rdma/rdma_netlink.h>
#include <stdio.h>
#include <stdlib.h>

enum { GROUP_NOTIFY = 4, CMD_MONITOR = 28, ATTR_EVENT_TYPE = 102 };
enum { ATTACH = 2, DETACH = 3, NETDEV_RENAME = 5 };

int main(int argc, char **argv)
{
	if (argc != 3)
		return 2;
	int type = atoi(argv[1]), fd = socket(AF_NETLINK, SOCK_RAW, NETLINK_RDMA);
	struct sockaddr_nl group = { .nl_family = AF_NETLINK, .nl_groups = 1 << (GROUP_NOTIFY - 1) };
	char buffer[256] = { 0 };
	struct nlmsghdr *message = mnl_nlmsg_put_header(buffer);

	message->nlmsg_type = RDMA_NL_GET_TYPE(RDMA_NL_NLDEV, CMD_MONITOR);
	if (type != NETDEV_RENAME) {
		mnl_attr_put_u32(message, RDMA_NLDEV_ATTR_DEV_INDEX, 900);
		mnl_attr_put_strz(message, RDMA_NLDEV_ATTR_DEV_NAME, "made_up");
	}
	if (type == ATTACH || type == DETACH)
		mnl_attr_put_u32(message, RDMA_NLDEV_ATTR_PORT_INDEX, 2);
	if (type == ATTACH || type == NETDEV_RENAME) {
		mnl_attr_put_u32(message, RDMA_NLDEV_ATTR_NDEV_INDEX, 901);
		mnl_attr_put_strz(message, RDMA_NLDEV_ATTR_NDEV_NAME, "eth9");
	}
	mnl_attr_put_u8(message, ATTR_EVENT_TYPE, type);
	for (int left = atoi(argv[2]); left > 0; left--) {
		if (sendto(fd, message, message->nlmsg_len, 0, (struct sockaddr *)&group, sizeof group) < 0) {
			perror("sendto");
			return 1;
		}
	}
	return 0;
}
