// Boost.JSON's compiled part, so that no Boost library has to be installed.
#include <boost/json/src.hpp>
