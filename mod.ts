/** ibtool as a library. This module only re-exports, and all that it exports stays supported. */
export { IbtoolError, InputError } from "./base/errors.ts";
export { discover, type DiscoverOptions } from "./fabric/discovery/discover.ts";
export { MadClient } from "./mad/client.ts";
export { UmadTransport } from "./mad/umad_transport.ts";
