import { createResourceMethods } from '../../api/resources.ts';
import { connection } from '../session/connection.ts';
import { createListing } from '../ui/listing.ts';

const hub = createResourceMethods(connection);

export const grantListing = createListing((page) => hub.listPage('grants', page));
