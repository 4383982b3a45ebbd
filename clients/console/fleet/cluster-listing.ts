import { createResourceMethods } from '../../api/resources.ts';
import { connection } from '../session/connection.ts';
import { createListing } from '../ui/listing.ts';

const hub = createResourceMethods(connection);

/** The summaries of all clusters, in order of name. Every page that lists or suggests clusters shares its cache. */
export const clusterListing = createListing((page) => hub.listPage('clusters', { ...page, view: 'summary' }));
