import { createEdgeHandler } from '../../shared/platform/lambda/cloudfront.ts';
import { findNearestRegion } from '../../shared/platform/lambda/nearest-region.ts';
import { createAwsReviewHandler } from './aws-handler.ts';

export const handler = createEdgeHandler(({ table, regions, proxyUrl }) => {
  // Lambda sets AWS_REGION to the region in which this replica of the function runs.
  const region = findNearestRegion(process.env.AWS_REGION ?? regions[0], regions);
  return createAwsReviewHandler(proxyUrl, { name: table, region, isReplica: region !== regions[0] });
});
