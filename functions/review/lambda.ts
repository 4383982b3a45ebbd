import { createGatewayHandler } from '../../shared/platform/lambda/gateway.ts';
import { getSetting } from '../../shared/platform/lambda/settings.ts';
import { createAwsReviewHandler } from './aws-handler.ts';

export const handler = createGatewayHandler(createAwsReviewHandler(getSetting('proxyUrl')));
