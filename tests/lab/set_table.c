/*
 * Changes one forwarding entry with libibmad, to make routes that no subnet manager would.
 *
 *   set_table ROUTE unicast LID PORT
 *   set_table ROUTE multicast MLID PORT...
 */
#include <infiniband/mad.h>
#include <stdlib.h>
#include <string.h>

int main(int argc, char **argv)
{
	struct ibmad_port *local = mad_rpc_open_port(NULL, 0, (int[]){ IB_SMI_CLASS, IB_SMI_DIRECT_CLASS }, 2);
	int lid = atoi(argv[3]), is_unicast = !strcmp(argv[2], "unicast");
	int attribute = is_unicast ? IB_ATTR_LINEARFORWTBL : IB_ATTR_MULTICASTFORWTBL;
	ib_portid_t to = { 0 };
	uint8_t block[IB_SMP_DATA_SIZE];

	str2drpath(&to.drpath, argv[1], 0, 0);
	for (unsigned group = 0; group < (is_unicast ? 1 : 16); group++) {
		unsigned modifier = is_unicast ? lid / 64 : group << 28 | (lid - 0xc000) / 32, mask = 0;

		if (!smp_query_via(block, &to, attribute, modifier, 0, local))
			return 1;
		for (int i = 4; i < argc; i++)
			mask |= atoi(argv[i]) / 16 == group ? 1 << atoi(argv[i]) % 16 : 0;
		if (is_unicast)
			block[lid % 64] = atoi(argv[4]);
		else
			memcpy(block + lid % 32 * 2, (uint8_t[]){ mask >> 8, mask }, 2);
		if (!smp_set_via(block, &to, attribute, modifier, 0, local))
			return 1;
	}
	return 0;
}
