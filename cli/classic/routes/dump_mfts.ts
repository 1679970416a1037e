import { olderName } from "./dump_fts.ts";

export default olderName({ multicast: true });
