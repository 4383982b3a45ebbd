/** Approximate longitudes in degrees, by the prefix of a region's name. The first prefix that matches applies. */
const LONGITUDE_BY_PREFIX = {
  'us-east': -80,
  'us-west': -120,
  'ca-west': -114,
  'ca-': -74,
  'mx-': -100,
  'sa-': -47,
  'eu-west': -2,
  'eu-': 10,
  'af-': 18,
  'il-': 35,
  'me-': 53,
  'ap-south-': 75,
  'ap-southeast': 115,
  'ap-east': 114,
  'ap-northeast': 135,
};

function getLongitude(region: string): number {
  for (const [prefix, longitude] of Object.entries(LONGITUDE_BY_PREFIX)) {
    if (region.startsWith(prefix)) return longitude;
  }
  return 0;
}

/** Returns the one of `regions` that is likely to have the lowest latency from `currentRegion`. */
export function findNearestRegion(currentRegion: string, regions: readonly [string, ...string[]]): string {
  if (regions.includes(currentRegion)) return currentRegion;

  function getDistance(region: string): number {
    const degrees = Math.abs(getLongitude(region) - getLongitude(currentRegion));
    return Math.min(degrees, 360 - degrees);
  }
  return regions.reduce((nearest, region) => (getDistance(region) < getDistance(nearest) ? region : nearest));
}
