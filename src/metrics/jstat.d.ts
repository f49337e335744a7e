declare module "jstat" {
  const jStat: {
    readonly studentt: {
      cdf(value: number, degrees: number): number;
      inv(probability: number, degrees: number): number;
    };
    readonly normal: {
      cdf(value: number, mean: number, deviation: number): number;
      inv(probability: number, mean: number, deviation: number): number;
    };
    gammaln(value: number): number;
  };
  export default jStat;
}
