"""Every work that a report's Methods may cite, in APA style."""

from retest.results.report import Method


def method(text: str, *cites: str) -> Method:
    return Method(text, tuple(REFERENCES[key] for key in cites))


REFERENCES = {
    "agresti2002": "Agresti, A. (2002). Categorical data analysis (2nd ed.). Wiley.",
    "altman1991": "Altman, D. G. (1991). Practical statistics for medical research. Chapman and Hall.",
    "bell2002": "Bell, R. M., & McCaffrey, D. F. (2002). Bias reduction in standard errors for linear "
    "regression with multi-stage samples. Survey Methodology, 28(2), 169–181.",
    "benjamini1995": "Benjamini, Y., & Hochberg, Y. (1995). Controlling the false discovery rate: A "
    "practical and powerful approach to multiple testing. Journal of the Royal Statistical Society, Series "
    "B, 57(1), 289–300.",
    "biemer2011": "Biemer, P. P. (2011). Latent class analysis of survey error. Wiley.",
    "bland1986": "Bland, J. M., & Altman, D. G. (1986). Statistical methods for assessing agreement between "
    "two methods of clinical measurement. The Lancet, 327(8476), 307–310.",
    "brant1990": "Brant, R. (1990). Assessing proportionality in the proportional odds model for ordinal "
    "logistic regression. Biometrics, 46(4), 1171–1178.",
    "brennan2001": "Brennan, R. L. (2001). Generalizability theory. Springer.",
    "cicchetti1994": "Cicchetti, D. V. (1994). Guidelines, criteria, and rules of thumb for evaluating "
    "normed and standardized assessment instruments in psychology. Psychological Assessment, 6(4), 284–290.",
    "cochran1950": "Cochran, W. G. (1950). The comparison of percentages in matched samples. Biometrika, "
    "37(3/4), 256–266.",
    "cohen1960": "Cohen, J. (1960). A coefficient of agreement for nominal scales. Educational and "
    "Psychological Measurement, 20(1), 37–46.",
    "cohen1968": "Cohen, J. (1968). Weighted kappa: Nominal scale agreement provision for scaled "
    "disagreement or partial credit. Psychological Bulletin, 70(4), 213–220.",
    "conger1980": "Conger, A. J. (1980). Integration and generalization of kappas for multiple raters. "
    "Psychological Bulletin, 88(2), 322–328.",
    "cranford2006": "Cranford, J. A., Shrout, P. E., Iida, M., Rafaeli, E., Yip, T., & Bolger, N. (2006). A "
    "procedure for evaluating sensitivity to within-person change: Can mood measures in diary studies detect "
    "change reliably? Personality and Social Psychology Bulletin, 32(7), 917–929.",
    "cronbach1951": "Cronbach, L. J. (1951). Coefficient alpha and the internal structure of tests. "
    "Psychometrika, 16(3), 297–334.",
    "dayton1983": "Dayton, C. M., & Macready, G. B. (1983). Latent structure analysis of repeated "
    "classifications with dichotomous data. British Journal of Mathematical and Statistical Psychology, "
    "36(2), 189–201.",
    "devet2006": "de Vet, H. C. W., Terwee, C. B., Knol, D. L., & Bouter, L. M. (2006). When to use "
    "agreement versus reliability measures. Journal of Clinical Epidemiology, 59(10), 1033–1039.",
    "devries2008": "de Vries, H., Elliott, M. N., Kanouse, D. E., & Teleki, S. S. (2008). Using pooled kappa "
    "to summarize interrater agreement across many items. Field Methods, 20(3), 272–282.",
    "feldt1965": "Feldt, L. S. (1965). The approximate sampling distribution of Kuder-Richardson reliability "
    "coefficient twenty. Psychometrika, 30(3), 357–370.",
    "fienberg2012": "Fienberg, S. E., & Rinaldo, A. (2012). Maximum likelihood estimation in log-linear "
    "models. The Annals of Statistics, 40(2), 996–1023.",
    "fleiss1971": "Fleiss, J. L. (1971). Measuring nominal scale agreement among many raters. Psychological "
    "Bulletin, 76(5), 378–382.",
    "fleiss1981": "Fleiss, J. L. (1981). Statistical methods for rates and proportions (2nd ed.). Wiley.",
    "fleiss1969": "Fleiss, J. L., Cohen, J., & Everitt, B. S. (1969). Large sample standard errors of kappa "
    "and weighted kappa. Psychological Bulletin, 72(5), 323–327.",
    "gwet2008": "Gwet, K. L. (2008). Computing inter-rater reliability and its variance in the presence of "
    "high agreement. British Journal of Mathematical and Statistical Psychology, 61(1), 29–48.",
    "gwet2014": "Gwet, K. L. (2014). Handbook of inter-rater reliability (4th ed.). Advanced Analytics.",
    "hayes2007": "Hayes, A. F., & Krippendorff, K. (2007). Answering the call for a standard reliability "
    "measure for coding data. Communication Methods and Measures, 1(1), 77–89.",
    "holm1979": "Holm, S. (1979). A simple sequentially rejective multiple test procedure. Scandinavian "
    "Journal of Statistics, 6(2), 65–70.",
    "horn1965": "Horn, J. L. (1965). A rationale and test for the number of factors in factor analysis. "
    "Psychometrika, 30(2), 179–185.",
    "huynh1976": "Huynh, H., & Feldt, L. S. (1976). Estimation of the Box correction for degrees of freedom "
    "from sample data in randomized block and split-plot designs. Journal of Educational Statistics, 1(1), "
    "69–82.",
    "koo2016": "Koo, T. K., & Li, M. Y. (2016). A guideline of selecting and reporting intraclass "
    "correlation coefficients for reliability research. Journal of Chiropractic Medicine, 15(2), 155–163.",
    "korn1999": "Korn, E. L., & Graubard, B. I. (1999). Analysis of health surveys. Wiley.",
    "landis1977": "Landis, J. R., & Koch, G. G. (1977). The measurement of observer agreement for "
    "categorical data. Biometrics, 33(1), 159–174.",
    "landis1978": "Landis, J. R., Heyman, E. R., & Koch, G. G. (1978). Average partial association in "
    "three-way contingency tables: A review and discussion of alternative tests. International Statistical "
    "Review, 46(3), 237–254.",
    "liang1986": "Liang, K.-Y., & Zeger, S. L. (1986). Longitudinal data analysis using generalized linear "
    "models. Biometrika, 73(1), 13–22.",
    "liu1994": "Liu, Q., & Pierce, D. A. (1994). A note on Gauss-Hermite quadrature. Biometrika, 81(3), "
    "624–629.",
    "madansky1963": "Madansky, A. (1963). Tests of homogeneity for correlated samples. Journal of the "
    "American Statistical Association, 58(301), 97–119.",
    "mantel1959": "Mantel, N., & Haenszel, W. (1959). Statistical aspects of the analysis of data from "
    "retrospective studies of disease. Journal of the National Cancer Institute, 22(4), 719–748.",
    "maxwell1970": "Maxwell, A. E. (1970). Comparing the classification of subjects by two independent "
    "judges. British Journal of Psychiatry, 116(535), 651–655.",
    "mccullagh1980": "McCullagh, P. (1980). Regression models for ordinal data. Journal of the Royal "
    "Statistical Society, Series B, 42(2), 109–142.",
    "mcdonald1999": "McDonald, R. P. (1999). Test theory: A unified treatment. Erlbaum.",
    "mcgraw1996": "McGraw, K. O., & Wong, S. P. (1996). Forming inferences about some intraclass correlation "
    "coefficients. Psychological Methods, 1(1), 30–46.",
    "mchugh2012": "McHugh, M. L. (2012). Interrater reliability: The kappa statistic. Biochemia Medica, "
    "22(3), 276–282.",
    "mcnemar1947": "McNemar, Q. (1947). Note on the sampling error of the difference between correlated "
    "proportions or percentages. Psychometrika, 12(2), 153–157.",
    "olsson1979": "Olsson, U. (1979). Maximum likelihood estimation of the polychoric correlation "
    "coefficient. Psychometrika, 44(4), 443–460.",
    "patterson1971": "Patterson, H. D., & Thompson, R. (1971). Recovery of inter-block information when "
    "block sizes are unequal. Biometrika, 58(3), 545–554.",
    "robins1986": "Robins, J., Breslow, N., & Greenland, S. (1986). Estimators of the Mantel-Haenszel "
    "variance consistent in both sparse data and large-strata limiting models. Biometrics, 42(2), 311–323.",
    "rotnitzky1990": "Rotnitzky, A., & Jewell, N. P. (1990). Hypothesis testing of regression parameters in "
    "semiparametric generalized linear models for cluster correlated data. Biometrika, 77(3), 485–497.",
    "self1987": "Self, S. G., & Liang, K.-Y. (1987). Asymptotic properties of maximum likelihood estimators "
    "and likelihood ratio tests under nonstandard conditions. Journal of the American Statistical "
    "Association, 82(398), 605–610.",
    "shrout1979": "Shrout, P. E., & Fleiss, J. L. (1979). Intraclass correlations: Uses in assessing rater "
    "reliability. Psychological Bulletin, 86(2), 420–428.",
    "stuart1955": "Stuart, A. (1955). A test for homogeneity of the marginal distributions in a two-way "
    "classification. Biometrika, 42(3/4), 412–416.",
    "tango1998": "Tango, T. (1998). Equivalence test and confidence interval for the difference in "
    "proportions for the paired-sample design. Statistics in Medicine, 17(8), 891–908.",
    "tarone1985": "Tarone, R. E. (1985). On heterogeneity tests based on efficient scores. Biometrika, "
    "72(1), 91–95.",
    "terwee2007": "Terwee, C. B., Bot, S. D. M., de Boer, M. R., van der Windt, D. A. W. M., Knol, D. L., "
    "Dekker, J., Bouter, L. M., & de Vet, H. C. W. (2007). Quality criteria were proposed for measurement "
    "properties of health status questionnaires. Journal of Clinical Epidemiology, 60(1), 34–42.",
    "weerahandi1993": "Weerahandi, S. (1993). Generalized confidence intervals. Journal of the American "
    "Statistical Association, 88(423), 899–905.",
    "wolter2007": "Wolter, K. M. (2007). Introduction to variance estimation (2nd ed.). Springer.",
}
